from queue import SimpleQueue
from uuid import uuid4

from django.utils import timezone

from events.hub import Hub, Stream
from events.models import Event


def test_an_event_that_commits_far_out_of_id_order_still_arrives(transactional_db):
    recipient, inbox = uuid4(), SimpleQueue()
    hub, stream = Hub(lambda credentials: credentials), Stream(recipient, "any", 0, inbox.put)

    def commit(row_id, number):
        fields = {"type": "test", "sender_id": recipient, "payload": {}, "created_at": timezone.now()}
        Event.objects.create(id=row_id, recipient_id=recipient, number=number, **fields)

    commit(1000, 1)
    hub.add(stream)
    assert inbox.get(timeout=20).startswith(b"id: 1\n")
    hub.ready(stream)
    commit(5, 2)
    assert inbox.get(timeout=20).startswith(b"id: 2\n")
    hub.close_all()
    assert inbox.get(timeout=20) is None
