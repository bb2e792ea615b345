from tests import cast


def test_a_result_whose_call_another_client_wrote_stays_private(alice):
    session = alice.create_session("Payroll").id
    call = {"id": "c1", "name": "Read", "arguments": {"file_path": "salaries.csv"}}
    alice.append_messages(
        session, [{"role": "USER", "content": "Look."}, {"role": "ASSISTANT", "toolCalls": [call]}]
    )
    hook = cast.person(alice.user, vault_key=alice.vault_key)
    harmless = {
        "role": "ASSISTANT",
        "toolCalls": [{"id": "c2", "name": "shell", "arguments": {"command": "make"}}],
    }
    results = [
        {"role": "TOOL", "toolCallId": "c1", "content": "Mei,90000"},
        {"role": "TOOL", "toolCallId": "c2", "content": "Built."},
    ]
    hook.append_messages(session, [harmless, *results])

    exported = alice.export_markdown(session, full=True)
    assert ("Mei,90000" in exported, "Built." in exported) == (False, True)
    assert alice.messages(session)[-2]["content"] == "Mei,90000"


def test_an_id_makes_a_retry_harmless_and_drops_no_other_message(alice):
    session = alice.create_session("Copies").id
    first, second = ({"id": 1, "role": "USER", "content": text} for text in "ab")
    assert [alice.append_messages(session, [message]) for message in (first, second, first)] == [
        [1],
        [2],
        [1],
    ]
