"""The errors that cross layers: a person's mistake, a model's, and a wake that gave no reply."""

from typing import NamedTuple

from meeting_types.log import Usage


class UserError(Exception):
    """Bad usage or input. The message names the cause and the fix."""


class Unreadable(UserError):
    """A model's reply cannot be used. The model is told why, as it is of any UserError that reading its reply meets."""


class Cause(NamedTuple):
    lasting: bool
    english: str
    chinese: str
    fix: str


# The keys are the reason codes of `absent` messages, so they are part of the stored format.
CAUSES = {
    "auth": Cause(True, "its key or login was refused", "密钥或登录被拒绝", "correct the key or log in again"),
    "model": Cause(True, "its model is unknown", "模型不存在", "name another model with --models"),
    "balance": Cause(True, "its account has no balance", "账户余额不足", "top up, or name another model with --models"),
    "missing": Cause(True, "its runtime is not installed", "运行时未安装", "install it (see `meeting doctor`)"),
    "rejected": Cause(True, "its request was rejected", "请求被拒绝", "read the error in wake-logs/ and correct it"),
    "rate-limit": Cause(False, "it was rate-limited", "被限流", "wait a little"),
    "server": Cause(False, "its provider failed", "服务端出错", "wait until the provider is back"),
    "network": Cause(False, "its connection failed or was cut", "连接失败或中断", "check the network and the base URL"),
    "empty": Cause(False, "it answered with nothing", "回复为空", "try again, or name another model with --models"),
    "crash": Cause(False, "its process died", "进程异常退出", "read the error in wake-logs/ and correct it"),
    "timeout": Cause(False, "it timed out", "超时", "try again, or name a faster model with --models"),
    "overflow": Cause(False, "its context window is too small", "上下文窗口不足", "name a larger model with --models"),
}


def cause_in_words(code: str, status: int | None = None) -> str:
    return CAUSES[code].english + (f" (HTTP {status})" if status else "")


class Failure(Exception):
    """One attempt gave no reply. `code` is a key of CAUSES; `detail` goes to the person, never into the log."""

    def __init__(
        self,
        code: str,
        detail: str = "",
        *,
        status: int | None = None,
        retry_after: float | None = None,
        usage: Usage | None = None,
    ) -> None:
        super().__init__(detail or CAUSES[code].english)
        self.code = code
        self.detail = detail
        self.status = status
        self.retry_after = retry_after
        self.usage = usage or Usage()

    @property
    def lasting(self) -> bool:
        return CAUSES[self.code].lasting
