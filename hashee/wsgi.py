"""For `runserver`. `hashee-server serve` runs `hashee.asgi`."""

import os

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "hashee.settings")
application = get_wsgi_application()

from hashee import housekeeping, startup  # noqa: E402 (models can be imported only now)

startup.require_fit_database()
housekeeping.start()
