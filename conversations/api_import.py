"""Routes for `hashee import`. They give back keyed hashes and times only, so an ordinary token will do."""

from typing import Any

from django.http import HttpResponse
from rest_framework import serializers
from rest_framework.request import Request

from conversations import importing
from core.api import ApiView
from core.envelope import ok
from core.fields import BatchField, CountField, IdsField, Shape
from core.schema import describe
from hashee_sdk import limits
from hashee_sdk.scopes import COLLECTIONS, CONVERSATIONS
from vault.fields import UploadField


class ImportedIds(Shape):
    ids = IdsField(limits.BATCH_ITEMS)


class DigestsQuery(ImportedIds):
    collection = serializers.ChoiceField([*COLLECTIONS, CONVERSATIONS])
    folder = serializers.UUIDField(source="source", default=None, allow_null=True)


class Folders(Shape):
    folders = IdsField(limits.BATCH_ITEMS, source="sources")


class SessionStep(Shape):
    id = serializers.UUIDField()
    messages = BatchField(UploadField(), limits.BATCH_ITEMS, required=False)
    title = UploadField(required=False)
    archived = serializers.BooleanField(required=False)
    remove = BatchField(CountField(max_value=2**31 - 1), 2, min_length=2, required=False)
    digest = serializers.UUIDField(required=False)

    def validate(self, attrs: dict[str, Any]) -> importing.Step:
        return importing.Step(**attrs)


class SessionSteps(Shape):
    sessions = BatchField(SessionStep(), limits.BATCH_ITEMS, source="steps")


class SideTask(Shape):
    id = serializers.UUIDField()
    parent_id = serializers.UUIDField()


class SideTasks(Shape):
    side_tasks = BatchField(SideTask(), limits.BATCH_ITEMS)


class DigestsView(ApiView):
    @describe(body=DigestsQuery)
    def post(self, request: Request) -> HttpResponse:
        """Which of these ids are in use, each with the digest of what was imported; all as bare hex."""
        return ok({"digests": importing.digests(actor=self.actor, **self.body(DigestsQuery))})


class FolderNotesView(ApiView):
    @describe(body=Folders)
    def post(self, request: Request) -> HttpResponse:
        """The ids of the notes that were imported from these folders."""
        return ok({"ids": importing.records_from(actor=self.actor, **self.body(Folders))})


class OutlinesView(ApiView):
    @describe(body=ImportedIds)
    def post(self, request: Request) -> HttpResponse:
        """The ids of the imported and the retracted messages in these sessions."""
        return ok({"outlines": importing.outlines(actor=self.actor, **self.body(ImportedIds))})


class SessionsView(ApiView):
    @describe(body=SessionSteps)
    def post(self, request: Request) -> HttpResponse:
        """Create, extend or rewind imported sessions, in one transaction."""
        importing.write_sessions(actor=self.actor, **self.body(SessionSteps))
        return ok(None)


class TakeoutView(ApiView):
    @describe()
    def post(self, request: Request) -> HttpResponse:
        """Log that the person is about to take all their data out."""
        importing.begin_takeout(actor=self.actor)
        return ok(None)


class SideTasksView(ApiView):
    @describe(body=SideTasks)
    def post(self, request: Request) -> HttpResponse:
        """Put sessions that have no parent under one, where it exists."""
        parents = {task["id"]: task["parent_id"] for task in self.body(SideTasks)["side_tasks"]}
        importing.link_side_tasks(actor=self.actor, parents=parents)
        return ok(None)
