"""The Django project: settings, URLs, the server and its housekeeping."""
