import os
from importlib import import_module

from django.conf import settings
from django.core.wsgi import get_wsgi_application

from underwriting.site.startup import WEB, collect_garbage_less_often, require_settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "underwriting.site.settings")
collect_garbage_less_often()
require_settings(WEB)
pages = get_wsgi_application()

# These need the models, which are loaded only now.
from underwriting.site.logs import start_json_logs  # noqa: E402
from underwriting.site.postgres.limits import limit_waits  # noqa: E402
from underwriting.site.templating import compile_templates  # noqa: E402
from underwriting.site.turns import taking_turns  # noqa: E402

start_json_logs()
# Reports and imports take a while. A case's lock is held for milliseconds.
limit_waits(lock=3, statement=60, idle_transaction=60)
# Now, so that no first request waits for the views to load or the templates to compile.
import_module(settings.ROOT_URLCONF)
compile_templates()
collect_garbage_less_often()
application = taking_turns(pages)
