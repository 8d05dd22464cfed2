import os

from django.core.wsgi import get_wsgi_application

from underwriting.site.startup import WEB, require_settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "underwriting.site.settings")
require_settings(WEB)
application = get_wsgi_application()
