"""The export's own words. Other programs look for its headings, so no catalogue may reword them."""

from typing import NamedTuple


class Words(NamedTuple):
    goal: str
    conclusion: str
    steps: str
    changes: str
    conversation: str
    agent: str
    created: str
    exported: str
    rounds: str
    untitled: str
    nothing: str
    more_steps: str
    user: str
    assistant: str
    call: str
    result: str
    failure: str
    images: str


_ENGLISH = Words(
    goal="Goal",
    conclusion="Conclusion",
    steps="Key steps",
    changes="File changes",
    conversation="Full conversation",
    agent="Agent: {}",
    created="Created: {}",
    exported="Exported: {}",
    rounds="Rounds: {}",
    untitled="Untitled session",
    nothing="None.",
    more_steps="Only the first {shown} of {total} steps are listed.",
    user="User",
    assistant="Assistant",
    call="Tool call",
    result="Tool result",
    failure="Tool error",
    images="Images left out: {}",
)
_CHINESE = Words(
    goal="任务目标",
    conclusion="最终结论",
    steps="关键步骤",
    changes="文件变更",
    conversation="完整对话",
    agent="Agent：{}",
    created="创建时间：{}",
    exported="导出时间：{}",
    rounds="消息轮数：{}",
    untitled="未命名会话",
    nothing="无。",
    more_steps="共 {total} 步，仅列出前 {shown} 步。",
    user="用户",
    assistant="助手",
    call="工具调用",
    result="工具结果",
    failure="工具出错",
    images="未导出的图片：{} 张",
)


def words_in(language: str) -> Words:
    return _CHINESE if language.startswith("zh") else _ENGLISH
