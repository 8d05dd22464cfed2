"""gunicorn's configuration: `gunicorn --config python:underwriting.site.gunicorn`."""

import os

from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "underwriting.site.settings")

wsgi_app = "underwriting.site.wsgi:application"
worker_class = "gthread"
workers = settings.WEB_PROCESSES
# Each process has its own pool. With more threads than that, requests would time out
# waiting for a connection instead of queueing for a thread.
threads = settings.DATABASE_POOL_SIZE
# Safe because the pool opens on first use, which is after the fork.
preload_app = True
# One fixed path for each user, which two servers on a machine would fight over.
control_socket_disable = True
