import os

from django.core.wsgi import get_wsgi_application

from underwriting.site.startup import WEB, require_settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "underwriting.site.settings")
require_settings(WEB)
application = get_wsgi_application()

# It needs the models, which are loaded only now.
from underwriting.site.logs import start_json_logs  # noqa: E402

start_json_logs()
