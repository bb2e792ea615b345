"""The read that Hashee's is compared with, as one would write it on stock Django. Runs in its own environment."""

import json
import os
import secrets
import sys
from datetime import timedelta

import django
from django.conf import settings

settings.configure(
    SECRET_KEY="benchmark",
    ALLOWED_HOSTS=["127.0.0.1"],
    ROOT_URLCONF=__name__,
    DEFAULT_AUTO_FIELD="django.db.models.BigAutoField",
    DATABASES={
        "default": {
            "ENGINE": "django.db.backends.postgresql",
            "CONN_MAX_AGE": None,
            **json.loads(os.environ["DATABASE"]),
        }
    },
    INSTALLED_APPS=[
        "django.contrib.auth",
        "django.contrib.contenttypes",
        "django.contrib.sessions",
        "oauth2_provider",
    ],
    MIDDLEWARE=[
        "django.middleware.security.SecurityMiddleware",
        "django.contrib.sessions.middleware.SessionMiddleware",
        "django.middleware.common.CommonMiddleware",
        "django.middleware.csrf.CsrfViewMiddleware",
        "django.contrib.auth.middleware.AuthenticationMiddleware",
        "django.contrib.messages.middleware.MessageMiddleware",
        "django.middleware.clickjacking.XFrameOptionsMiddleware",
    ],
)
django.setup()

# ruff: noqa: E402, DJ008
from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application
from django.db import connection, models
from django.urls import path
from django.utils import timezone
from oauth2_provider.contrib.rest_framework import OAuth2Authentication, TokenHasScope
from oauth2_provider.models import AccessToken
from rest_framework import renderers, serializers, views
from rest_framework.response import Response


class Note(models.Model):
    owner = models.ForeignKey(User, models.CASCADE)
    title = models.TextField()
    body = models.TextField()
    updated_at = models.DateTimeField(auto_now=True)

    class Meta:
        app_label = "peer"


class AuditRow(models.Model):
    token_id = models.BigIntegerField()
    item_count = models.IntegerField()
    accessed_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        app_label = "peer"


class NoteSerializer(serializers.ModelSerializer):
    class Meta:
        model = Note
        fields = ["id", "title", "body", "updated_at"]


class Notes(views.APIView):
    authentication_classes = [OAuth2Authentication]
    permission_classes = [TokenHasScope]
    renderer_classes = [renderers.JSONRenderer]
    required_scopes = ["read"]

    def get(self, request):
        notes = Note.objects.filter(owner=request.user, id__gt=request.query_params["cursor"]).order_by("id")[
            :50
        ]
        items = NoteSerializer(notes, many=True).data
        AuditRow.objects.create(token_id=request.auth.id, item_count=len(items))
        return Response(items)


urlpatterns = [path("notes", Notes.as_view())]
application = get_wsgi_application()


def seed(notes):
    call_command("migrate", verbosity=0)
    with connection.schema_editor() as editor:
        editor.create_model(Note)
        editor.create_model(AuditRow)
    requests = []
    for number in range(4):
        owner = User.objects.create(username=f"person{number}")
        made = Note.objects.bulk_create(
            Note(owner=owner, title=note["title"], body=note["body"]) for note in notes
        )
        for _ in range(16):
            token = secrets.token_hex(20)
            AccessToken.objects.create(
                user=owner, token=token, scope="read", expires=timezone.now() + timedelta(days=1)
            )
            requests += [
                (f"/notes?cursor={note.id - 1}", f"Authorization: Bearer {token}") for note in made[::50]
            ]
    return requests


if __name__ == "__main__":
    print(json.dumps(seed(json.load(sys.stdin))))
