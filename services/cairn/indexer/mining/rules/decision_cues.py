"""The wording of decisions: the sections of a record, and the sentences that state a choice."""

import re

from cairn.indexer.mining.rules.matching import Cues, Roles

ROLES = Roles(
    context=Cues(
        en="context( and problem( statement)?)?; problem( statement)?; background; issue; motivation",
        de="kontext( und problemstellung)?; problem(stellung)?; hintergrund; ausgangslage",
        ja="背景(と(課題|問題))?; 文脈; コンテキスト(と問題)?; 課題; 経緯",
        ko="배경; 맥락; 컨텍스트; 문제( ?상황)?; 상황",
        zh="背景(与问题|和问题)?; 上下文; 问题(描述|陈述)?",
    ),
    decision=Cues(
        en="(the |our |final )?decision( outcome)?; outcome; proposal; chosen (option|solution)",
        de="entscheidung(sergebnis)?; beschluss; gewählte (option|lösung)",
        ja="決定(事項|内容)?; 意思決定; 採用(案|した案)",
        ko="결정( ?(사항|내용|결과))?; 의사 ?결정",
        zh="决策(结果|内容)?; 决定; 决议",
    ),
    reasons=Cues(
        en="rationale; reason(s|ing)?; justification; why; arguments?",
        de="begründung; gründe; grund",
        ja="(決定|採用|選定)?の?理由; 根拠",
        ko="(결정 |선택 )?(이유|근거)",
        zh="(决策|选择)?(理由|原因|依据)",
    ),
    drivers=Cues(en="(decision )?drivers; forces", de="entscheidungs(treiber|kriterien)"),
    options=Cues(
        en="(considered )?options( considered)?; positions",
        de="(betrachtete |geprüfte )?optionen",
        ja="(検討した)?(選択肢|案)",
        ko="(고려한 |검토한 |고려된 )?(선택지|옵션)들?",
        zh="(考虑过?的|候选|可选)(方案|选项)",
    ),
    alternatives=Cues(
        en="(considered |other |rejected )?alternatives?( considered| rejected)?; (other|rejected) options; rejected",
        de="(betrachtete |geprüfte |verworfene )?alternativen?; verworfen(e optionen)?",
        ja="(検討した)?代替案; (他の|却下した)(選択肢|案); 却下",
        ko="(고려한 |검토한 |고려된 )?대안들?",
        zh="(备选|替代|其他)(方案|选项)",
    ),
    weighing=Cues(en="pros and cons( of the options)?", de="vor- und nachteile( der optionen)?"),
    other=Cues(
        en="status; date; (positive |negative )?consequences; confirmation; more information; links; references",
        de="konsequenzen; folgen; datum",
        ja="ステータス; 状態; 結果; 影響",
        ko="상태; 결과; 영향",
        zh="状态; 后果; 影响",
    ),
)

# Every sentence that states a choice holds one of these.
STEMS = (
    *("decid", "decision", "chos", "opted", "picked", "went with", "going with", "settled on", "selected"),
    *(
        "entsch",
        "gewählt",
        "beschl",
        "決定",
        "採用",
        "選",
        "ことにし",
        "결정",
        "선택",
        "채택",
        "기로",
        "决",
        "选",
        "采用",
    ),
)

_WHO = (
    r"(?:^\W*(?!selected|picked|chosen)"
    r"|\b(?:we|i|team|we've|i've|we're|i'm|we are) (?:have |has |had )?(?:\w+ly |also |therefore |now )?)"
)
_CHOSE = (
    r"(?:chose|chosen|picked|selected|opted (?:for|to)|went with|going with|settled on|decided (?:on|to|that|against))"
)
# Says that a choice was made.
CHOICE = re.compile(
    rf"{_WHO}{_CHOSE} |\b(?:was|were) chosen\b|\bit was decided\b"
    r"|\b(?:wir|ich)\b.{0,200}?\b(?:entschieden|gewählt|beschlossen)\b"
    r"|(?:採用|選択|選定|決定)(?:し(?:た|ました)|する)(?:[。.]|$)|選(?:んだ|びました)(?:[。.]|$)|ことに(?:し|決め)(?:た|ました)"
    r"|(?:선택|채택|결정)(?:했|하였|함)|기로 (?:했|하였|함)"
    r"|(?:我们?|团队|最终|最后|于是|所以|因此)(?:还是)?(?:决定|选择|选用|采用)|^决定",
    re.IGNORECASE,
)

_OPTION = r"(?P<option>[^,;。，、]{1,120}?)"
_CLAUSE_END = (
    r"(?=[,;:]|\.?$|\. | \(| [-–—] "
    r"| (?:because|since|as|so|due to|given|for|which|weil|da|entschieden|gewählt)\b)"
)
# Names what was not chosen.
REJECTIONS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"\b(?:instead of|rather than|decided against|in preference to|(?:an)?statt|anstelle von|und gegen) "
        rf"{_OPTION}{_CLAUSE_END}",
        rf"\b(?:we|i) (?:also )?(?:rejected|ruled out) {_OPTION}{_CLAUSE_END}",
        rf"^{_OPTION} (?:was|were) (?:rejected|ruled out)\b",
        rf"\b(?:chose|chosen|picked|selected|opted for|with|settled on|decided on)\b.{{0,120}}?"
        rf" over {_OPTION}{_CLAUSE_END}",
        r"(?:^|[、。はでめ])(?P<option>[^、。はでめ]{1,40}?) ?(?:ではなく|の代わりに|は見送|は採用しな|は却下)",
        r"(?P<option>[^\s,]{1,40}?) ?(?:대신|[이가] 아니라|[이가] 아닌)",
        r"(?:而不是|而非|放弃了?)(?:使用|用)? ?(?P<option>[^，。；,]{1,40})",
    )
]

# Gives the reason for a choice.
REASON = Cues(
    en="because; since; due to; so that; given that; as (it|they|we|this); the reason; to avoid; in order to",
    de="weil; da (es|sie|er|wir|der|die|das); denn; wegen; aufgrund; der grund",
    ja="ため[、。でだ]; ので; から(です|だ|。); 理由; なぜなら",
    ko="때문; 이유; 므로; 위해; [어아해라]서 ",
    zh="因为; 由于; 原因; 理由; 为了; 考虑到",
)

# No choice has been made, or it was only to have a look.
UNDECIDED = Cues(
    en=r"""if; whether; (not|never|\w+n't) (yet )?(decided|chosen|picked); undecided; picked up; suppose
    decided to (try|see|look|check|find|figure|dig|explore|investigate)
    decided to (give|take a|have a|write (this|it) up|play|test)""",
    de="ob; falls; (noch )?nicht (entschieden|gewählt)",
    ja="未定; 未決定; 場合; 試[しす]",
    ko="미정; 만약; 보기로",
    zh="如果; 是否; [未没]有?决定; 取决; 决定[了着于性]; 来决定; 试试",
)

# Among the pros and cons of an option.
ADVANTAGE = Cues(en="good; pros?", de="gut")
