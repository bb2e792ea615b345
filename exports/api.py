import re
from urllib.parse import quote
from uuid import UUID

from django.http import HttpResponse
from django.utils.translation import get_language_from_request
from rest_framework import serializers
from rest_framework.request import Request

from conversations import lending
from core.api import ApiView
from core.fields import Shape
from core.schema import describe
from exports.services import export_markdown


class ExportQuery(Shape):
    detail = serializers.ChoiceField(["summary", "full"], default="summary")


class MarkdownView(ApiView):
    @describe(query=ExportQuery, headers=lending.HEADER_HELP, produces="text/markdown")
    def get(self, request: Request, session_id: UUID) -> HttpResponse:
        """The session as a Markdown file, with headings in the language of Accept-Language."""
        lent_key = request.headers.get(lending.HEADER)
        opened = lending.open_session(actor=self.actor, session_id=session_id, lent_key=lent_key)
        full = self.query(ExportQuery)["detail"] == "full"
        language = get_language_from_request(request)
        export = export_markdown(actor=self.actor, opened=opened, full=full, language=language)
        return HttpResponse(
            export.markdown,
            content_type="text/markdown; charset=utf-8",
            headers={"Content-Disposition": _attachment(export.file_name)},
        )


def _attachment(name: str) -> str:
    """RFC 5987, after a plain name for `curl -OJ`, which reads no other."""
    plain = re.sub(r"[^A-Za-z0-9 .,()_-]+", "_", name)
    return f"attachment; filename=\"{plain}\"; filename*=UTF-8''{quote(name, safe='')}"
