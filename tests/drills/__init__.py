"""Drills: the whole system as real processes, under load and under faults."""

import os

import django
from django.apps import apps

if not apps.ready:  # Run outside pytest, a drill still imports modules that name models.
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tests.settings")
    django.setup()
