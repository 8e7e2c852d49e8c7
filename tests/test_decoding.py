import gzip
from itertools import product

import pytest

from cairn.checkout.decoding import decode
from cairn.contract.errors import Rejected

WESTERN = "# Größe\n\nThe café’s queue — “orders” — costs 5 €.\n"
RUSSIAN = "# Выпуск\n\nПеред выпуском запустите миграции и проверьте очередь заказов.\n"
JAPANESE = "# リリース\n\nデプロイの前にマイグレーションを実行し、認証トークンを更新してください。\n"
CHINESE = "# 发布\n\n缓存失效后需要重启服务器，部署之前请先运行数据库迁移。\n"
KOREAN = "# 배포\n\n배포는 금요일에 하지 않습니다. 먼저 데이터베이스를 확인하세요.\n"


@pytest.mark.parametrize(
    ("encoding", "mark"),
    [*product(["utf-8", "utf-16-le", "utf-16-be"], ["", "\ufeff"]), ("utf-32-le", "\ufeff"), ("utf-32-be", "\ufeff")],
)
@pytest.mark.parametrize("text", [WESTERN, RUSSIAN, JAPANESE], ids=["western", "russian", "japanese"])
def test_unicode_is_read_in_any_form(text, encoding, mark):
    assert decode("a.md", (mark + text).encode(encoding)) == (text, None)


@pytest.mark.parametrize("saved", [b"a\r\n\r\nb\r\n", b"a\r\rb\r", b"a\r\r\n\nb\n", b"a\r\n\r\nb\r\n\x1a"])
def test_every_line_end_becomes_lf(saved):
    assert decode("a.md", saved).text == "a\n\nb\n"


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (WESTERN, "cp1252"),
        ("é", "cp1252"),
        ("Ação, coração e informações: não há. «Été» à Noël…”", "cp1252"),
        (RUSSIAN, "cp1251"),
        ("Run `make test` first.\nПривет, мир\n", "cp1251"),
        (RUSSIAN, "koi8_r"),
        (JAPANESE, "cp932"),
        ("認証トークンを更新\n", "cp932"),
        (JAPANESE, "euc_jp"),
        (CHINESE, "gb18030"),
        (KOREAN, "cp949"),
    ],
    ids=lambda value: value if value.isascii() else "",
)
def test_a_code_page_is_guessed_and_said_to_be(text, encoding):
    assert decode("a.md", text.encode(encoding)) == (text, encoding)


def test_a_named_encoding_is_not_guessed():
    assert decode("a.md", "Zażółć".encode("cp1250"), "windows-1250") == ("Zażółć", None)


@pytest.mark.parametrize(
    ("data", "encoding", "message"),
    [
        (b"%PDF-1.7\n1 0 obj", None, "a.md: is a PDF"),
        (b"PK\x03\x04\x14\x00", None, "a.md: is a ZIP or Office file"),
        (b"\x89PNG\r\n\x1a\n", None, "a.md: is an image"),
        (b"\x7fELF\x02\x01\x01" + bytes(57), None, "a.md: is binary"),
        (gzip.compress(WESTERN.encode(), mtime=0), None, "a.md: is binary"),
        (b"some text with one \0 in the middle of it all", None, "a.md: is binary"),
        (b"short\0text", None, "a.md: is binary"),
        ("cut".encode("utf-16")[:-1], None, "not valid utf-16 at byte 6"),
        (RUSSIAN.encode()[:-3], None, "not valid utf-8 at byte"),
        (WESTERN.encode() + b"Jos\xe9\n", None, "not valid utf-8 at byte"),
        (b"caf\xe9", "utf-8", "not valid utf-8 at byte 3"),
        (b"text", "wibble", "encoding: 'wibble' is not"),
        (b"text", "base64", "encoding: 'base64' is not"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_text_is_refused_with_the_cause(data, encoding, message):
    with pytest.raises(Rejected, match=message):
        decode("a.md", data, encoding)
