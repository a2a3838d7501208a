"""What becomes of one file: withheld as credentials, left out as our own output, or kept as masked text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from meeting_evidence.kinds import holds_code
from meeting_evidence.masking import mask
from meeting_text.documents import convert, kind_of_document
from meeting_text.incoming import decode_any
from meeting_types import UserError
from meeting_types.failure import N_

MAX_TEXT_BYTES = 5_000_000
#: Stands in for content that cannot be screened. The NUL tells it from any text.
NO_CONTENT = b"\0This file is not text, or is too large. Its content is not in the snapshot.\n"

# HTML is source here, and stays as it is.
_DOCUMENTS = (".pdf", ".docx")

CREDENTIALS = "credentials"
OUR_OUTPUT = N_("a discussion's output")

_CREDENTIAL_NAME = re.compile(
    r"""/(?:
        \.env[^/]* | id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]*)?(?:\.bak|\.old)? | ssh_host_\w+_key
      | [._]netrc | \.(?:npmrc|pypirc|pgpass|my\.cnf|mylogin\.cnf|git-credentials|dockercfg|s3cfg|boto|terraformrc)
      | \.(?:vault[_-](?:token|pass\w*)(?:\.txt)?|dev\.vars|secrets?|authinfo|\w+_history) | \.?htpasswd | pgpass\.conf
      | kubeconfig(?:\.ya?ml)? | \.?credentials(?:\.(?:json|ya?ml|toml|ini|csv|xml|txt|properties|tfrc\.json))?
      | \.?secrets?\.(?:json|ya?ml|toml|ini|txt|properties) | client_secret[^/]*\.json | [^/]*accesskeys?\.csv
      | (?:\.docker/config|\.?codex/auth|agent/auth|\.?composer/auth)\.json | gh/hosts\.yml
    )$
    | \.(?:env|pem|key|p8|p12|pfx|ppk|jks|jceks|keystore|keytab|kdbx|ovpn|kubeconfig|tfvars(?:\.json)?)$
    | \.tfstate(?:\.[\w.]+)?$ | \.env\.(?:local|prod\w*|dev\w*|staging|bak)$""",
    re.VERBOSE,
)
_CREDENTIAL_FOLDER = re.compile(r"/\.(?:ssh|aws|kube|gnupg|azure|secrets|envs?)/|/\.config/gcloud/")
_KEY_FILE = re.compile(rb"\s*(?:-{4,5} ?BEGIN |Bag Attributes|PuTTY-User-Key-File|# created: )")
# A file that holds all the marks of one row is credentials, unless it is source code or a manual.
_CREDENTIAL_MARKS = (
    (b'"private_key"', b'"service_account"', b"PRIVATE KEY"),
    (b'"refresh_token"', b'"client_secret"', b'"authorized_user"'),
    (b'"terraform_version"', b'"lineage"'),
    (b'"auths"', b'"auth"'),
    (b"\nclusters:", b"\nusers:", b"contexts:"),
    (b"\naws_secret_access_key", b"\naws_access_key_id"),
)
_KUBERNETES_SECRET = re.compile(rb"^(?:stringData|data):\n(?:[ \t].*\n?)+", re.MULTILINE)
_OUR_OUTPUT = re.compile(
    r"""\#\ (?:Verdict:\ |结论：)[^\n`]{0,200}`(?:consensus|split|partial|poll)`
    | \#\ (?:Superseded|已被取代（superseded）)\n\n\*\*(?:What\ follows\ no\ longer|下文已不再有效)
    | \#\ (?:Transcript:|讨论记录：).*\n(?:.*\n){1,4}\#\#\ (?:Question|问题)\n
    | \#\ (?:Review\ of\ .*|.*\ 评审)\n(?:.*\n){1,6}-\ (?:Target:\ |评审目标：).*\n-\ (?:Verdict:\ `|结论：`|\*\*)
    | \#\ (?:Plan|方案)\ v\d+\n\n(?:No\ deliverable\ is\ written|本版本获得批准)
    | \#\ (?:Workshop\ state|工作坊状态)\ ·
    | >\ (?:The\ discussion\ is\ not\ done,|讨论尚未结束，)
    | <!doctype\ html>\n(?s:.*)%3Ccircle\ cx='8'\ cy='4\.500'
    | \{\n\ \ "status":\ \{\n(?s:.*)"most_turns":""".encode(),
    re.VERBOSE,
)


class Screened(NamedTuple):
    """`content` is what may be stored, unless there is a reason to leave the file out."""

    content: bytes = NO_CONTENT
    masked: bool = False
    left_out: str | None = None


def names_credentials(path: str) -> bool:
    path = f"/{path.lower()}"
    # Nearly every name is cleared by its ending, which is quicker than the search.
    is_code = holds_code(path) and "/.env" not in path
    return bool(_CREDENTIAL_FOLDER.search(path) or (not is_code and _CREDENTIAL_NAME.search(path)))


def largest(path: str) -> int:
    """The most bytes that are read. A notebook's or a document's are mostly outputs or pictures."""
    return 10 * MAX_TEXT_BYTES if path.lower().endswith((".ipynb", *_DOCUMENTS)) else MAX_TEXT_BYTES


def screen(path: str, data: bytes, *, wanted: bool = False) -> Screened:
    """A file that is `wanted` by name is kept whatever it is, and still masked."""
    if len(data) > largest(path) or (text := _text_in(path, data)) is None:
        return Screened()
    content = (_cells(text) if path.endswith(".ipynb") else text).encode(errors="replace")
    if len(content) > MAX_TEXT_BYTES or b"\0" in content:
        return Screened()
    is_source = holds_code(path)
    if not wanted and _OUR_OUTPUT.match(content[:4000]):
        return Screened(left_out=OUR_OUTPUT)
    if not wanted and not is_source and _holds_credentials(path, content):
        return Screened(left_out=CREDENTIALS)
    masked = mask(content if is_source else _without_kubernetes_secrets(content), settings=not is_source)
    return Screened(masked, masked != content)


def _text_in(path: str, data: bytes) -> str | None:
    kind = kind_of_document(path, data) if path.lower().endswith(_DOCUMENTS) else None
    if not kind:
        return decode_any(data)
    try:
        return decode_any(convert(kind, data, path).encode())
    except UserError:
        return None


def mask_part(text: str, paths: Sequence[str], *, scan: bool) -> str:
    """Words, or the part of a diff that changes the file with these `paths`."""
    if any(map(names_credentials, paths)):
        head, mark, hunks = text.partition("\n@@")
        text = head + mark + re.sub(r"(\n[ +-](?:[A-Z_]+=(?!=*$))?).+", r"\1[masked]", hunks)
    is_source = any(map(holds_code, paths))
    return mask(text.encode(), settings=not is_source, scan=scan).decode(errors="replace")


def _holds_credentials(path: str, content: bytes) -> bool:
    if _KEY_FILE.match(content) and re.search(rb"PRIVATE KEY|Private-Lines|AGE-SECRET-KEY", content):
        return True
    is_manual = path.lower().endswith((".md", ".mdx", ".rst", ".adoc"))
    return not is_manual and any(all(mark in content for mark in marks) for marks in _CREDENTIAL_MARKS)


def _without_kubernetes_secrets(content: bytes) -> bytes:
    """A Secret's values may have any name, and share a file with manifests that the seats need."""
    if b"kind: Secret\n" not in content:
        return content

    def hide(block: re.Match[bytes]) -> bytes:
        head, _, values = block[0].partition(b"\n")
        return head + b"\n" + re.sub(rb"(?m)^([ \t]++(?:[\w.-]+:[ \t]*+)?+)(?!\{\{|[|>#]).+", rb"\1[masked]", values)

    documents = content.split(b"\n---")
    return b"\n---".join(
        _KUBERNETES_SECRET.sub(hide, one) if b"kind: Secret\n" in one + b"\n" else one for one in documents
    )


class _Cell(msgspec.Struct):
    cell_type: str = "code"
    source: str | list[str] = ""


class _Notebook(msgspec.Struct):
    cells: list[_Cell]


def _cells(text: str) -> str:
    """A notebook in the percent format that editors know. One that is damaged, or already so, stays as it is."""
    try:
        cells = msgspec.json.decode(text, type=_Notebook).cells
    except (msgspec.MsgspecError, RecursionError):
        return text
    heads = ("# %%" if cell.cell_type == "code" else f"# %% [{cell.cell_type}]" for cell in cells)
    whole = "\n".join(f"{head}\n{''.join(cell.source).rstrip()}\n" for head, cell in zip(heads, cells, strict=True))
    return whole.replace("\r\n", "\n").replace("\r", "\n")
