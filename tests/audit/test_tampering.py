"""What a superuser of the database might try, and what `hashee-server audit verify` makes of it."""

from datetime import timedelta
from uuid import UUID, uuid4

import pytest
from django.db.models import F
from django.utils import timezone

from audit import sealing, signing, tree, verification
from audit.models import AuditLog, Epoch, GrantAccessLog, Leaf, Queued, Tally
from core import sql
from tests.audit.helpers import audit, log_reads, on_sqlite, read, rebuild_tree, row_of
from tests.cast import refused
from tests.guards import lifted


@pytest.fixture
def kept(grant, tmp_path):
    path = tmp_path / "kept"
    path.write_text(audit("checkpoint")[1])
    return path


def first_problem(*arguments):
    status, output = audit("verify", *arguments)
    assert status == 1, output
    return output.splitlines()[0]


def rows_like(row):
    return type(row).objects.filter(pk=row.pk)


def test_an_honest_log_verifies_as_it_grows(alice, bot, grant, kept):
    read(bot, alice, grant)
    assert "1 waiting" in audit("verify", "--checkpoint", kept)[1]
    sealing.seal_pending()
    status, output = audit("verify", "--checkpoint", kept)
    assert status == 0
    assert f"entries of {kept} are unchanged" in output


def test_an_empty_log_verifies(db, tmp_path):
    (tmp_path / "kept").write_text(audit("checkpoint")[1])
    assert audit("verify", "--checkpoint", tmp_path / "kept")[0] == 0


@pytest.mark.parametrize(
    "change",
    [
        {"grant_id": uuid4()},
        {"number": 99},
        {"agent_id": uuid4()},
        {"user_id": uuid4()},
        {"scope": "profile:read"},
        {"action": "denied"},
        {"revoked_by": ""},
        {"item_count": None},
        {"accessed_at": F("accessed_at") + timedelta(microseconds=1)},
        {"metadata": {"note": 1}},
    ],
    ids=lambda change: next(iter(change)),
)
def test_a_change_to_any_column_names_the_row(grant, change):
    row = row_of(grant, 2)
    with lifted():
        rows_like(row).update(**change)
    assert first_problem().startswith(f"Changed: grant_access_log row {row.id}")


def test_a_change_to_any_column_of_the_audit_log_names_the_row(grant):
    row = AuditLog.objects.first()
    for field in AuditLog._meta.fields[1:]:
        wrong = {"UUIDField": uuid4(), "DateTimeField": timezone.now()}.get(field.get_internal_type(), "x")
        with lifted():
            rows_like(row).update(**{field.name: wrong})
        assert first_problem().startswith(f"Changed: audit_log row {row.id}"), field
        with lifted():
            row.save()


@on_sqlite
@pytest.mark.parametrize("column", ["user_id", "scope", "accessed_at"])
def test_a_row_cannot_hide_from_filters_as_a_blob(grant, column):
    row = row_of(grant, 2)
    with lifted():
        sql.run(f"UPDATE grant_access_log SET {column} = CAST({column} AS BLOB) WHERE id = %s", row.id)
    assert first_problem().startswith(f"Changed: grant_access_log row {row.id}")


def test_removed_rows_are_named_in_order(grant):
    doomed = [row_of(grant, 2), row_of(grant, 4)]
    with lifted():
        GrantAccessLog.objects.filter(pk__in=[row.pk for row in doomed]).delete()
    assert [problem.split()[:4] for problem in verification.verify().problems] == [
        ["Removed:", "grant_access_log", "row", str(row.id)] for row in doomed
    ]


def test_a_row_that_bypassed_sealing_is_named(grant):
    with lifted():
        log_reads(1, first=5, grant_id=UUID(grant.id))
    assert first_problem() == f"Slipped in: grant_access_log row {row_of(grant, 5).id} was never sealed."


def test_a_row_removed_before_sealing_is_named_and_holds_nothing_up(alice, bot, grant):
    read(bot, alice, grant)
    read(bot, alice, grant)
    row = row_of(grant, 5)
    with lifted():
        rows_like(row).delete()
    assert sealing.seal_pending() == 2
    assert first_problem().startswith(f"Removed: grant_access_log row {row.id}")


def test_a_row_removed_with_its_place_in_the_queue_leaves_a_gap(alice, bot, grant):
    read(bot, alice, grant)
    with lifted():
        row_of(grant, 5).delete()
        Queued.objects.all().delete()
    read(bot, alice, grant)
    assert f"grant {grant.id} do not count up" in first_problem()


def test_altered_tallies_are_noticed(grant):
    Tally.objects.filter(kind=Tally.Kind.GRANT_READS).update(total=1)
    assert f"tally (grant) of {grant.id}" in first_problem()


def test_an_altered_inner_hash_is_noticed(grant):
    leaf = Leaf.objects.get(position=1)
    with lifted():
        rows_like(leaf).update(hashes=leaf.hashes[:32] + bytes(32))
    assert "hashes at entry 1" in first_problem()


def test_a_cut_tail_is_noticed(grant):
    last = tree.stored_size() - 1
    with lifted():
        row_of(grant, 4).delete()
        Leaf.objects.filter(position=last).delete()
    assert first_problem().startswith(f"Removed: entry {last}")


@pytest.mark.parametrize("checkpoint", [None, "", "x\n1\n"])
def test_a_lost_checkpoint_is_noticed_and_not_replaced(grant, checkpoint):
    Epoch.objects.all().delete() if checkpoint is None else Epoch.objects.update(checkpoint=checkpoint)
    assert "checkpoint" in first_problem()
    with refused("UNAVAILABLE"):
        sealing.seal_pending()


def test_the_sealer_never_signs_a_rebuilt_tree(alice, bot, grant):
    with lifted():
        rows_like(row_of(grant, 2)).update(item_count=0)
        rebuild_tree()
    assert "rebuilt" in first_problem()
    for attempt in (sealing.seal_pending, sealing.start_epoch):
        with refused("UNAVAILABLE", match="audit verify"):
            attempt()


def test_a_tree_signed_with_another_key_is_noticed(grant, settings):
    real_key = settings.HASHEE_SIGNING_KEY
    settings.HASHEE_SIGNING_KEY = "ab" * 32
    audit("new-epoch")
    other = audit("key")[1].strip()
    settings.HASHEE_SIGNING_KEY = real_key
    assert "not signed by" in first_problem()
    assert audit("verify", "--key", other)[0] == 0


@pytest.mark.parametrize("cheat", ["edit", "cut the tail", "cut the tail and go on", "empty everything"])
def test_a_kept_checkpoint_exposes_a_rewrite_with_the_real_key(grant, kept, cheat):
    with lifted():
        if cheat == "edit":
            rows_like(row_of(grant, 2)).update(item_count=0)
        elif cheat == "empty everything":
            GrantAccessLog.objects.all().delete()
            AuditLog.objects.all().delete()
        else:
            row_of(grant, 4).delete()
        rebuild_tree(sign=True)
    if cheat.endswith("go on"):
        log_reads(3)
        sealing.seal_pending()
    assert audit("verify")[0] == 0
    assert "kept checkpoint" in first_problem("--checkpoint", kept)


def test_a_restore_explains_a_loss_but_does_not_excuse_it(alice, bot, grant, kept, tmp_path):
    read(bot, alice, grant)
    (tmp_path / "later").write_text(sealing.checkpoint())
    with lifted():
        row_of(grant, 5).delete()
        rebuild_tree(sign=True)
    epoch = sealing.start_epoch()
    assert epoch.start_size == int(kept.read_text().splitlines()[1])
    assert sealing.checkpoint().splitlines()[0] != kept.read_text().splitlines()[0]
    status, output = audit("verify", "--checkpoint", kept)
    assert (status, "A new epoch began" in output) == (0, True)
    assert "as after a restore" in first_problem("--checkpoint", tmp_path / "later")


def test_a_checkpoint_survives_mail_and_notepad(kept):
    kept.write_bytes(("\n" + kept.read_text() + "\n").replace("\n", "\r\n").encode("utf-8-sig"))
    assert audit("verify", "--checkpoint", kept)[0] == 0


@pytest.mark.parametrize(
    ("content", "cause"), [(None, "No such file"), (b"", "not a checkpoint"), ("—".encode("utf-16"), "UTF-8")]
)
def test_a_file_that_is_no_checkpoint_is_not_called_tampering(db, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "kept").write_bytes(content)
    status, output = audit("verify", "--checkpoint", tmp_path / "kept")
    assert (status, cause in output) == (2, True)


def test_a_forged_checkpoint_accuses_nobody(kept):
    kept.write_text(kept.read_text().replace(signing.signer().verifier.name + "/", "other/"))
    assert "not signed by this log's key" in first_problem("--checkpoint", kept)
