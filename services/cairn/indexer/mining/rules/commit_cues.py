"""The wording by which a commit message says that it repairs a defect."""

from cairn.indexer.mining.rules.matching import Cues

# Says "repair" and nothing else.
REPAIRS = Cues(
    en="""(bug|hot)?fix(e[sd]|ing)?; repair(s|ed)?; work(s|ed)? ?-?around; unbreak
    (re)?solve[sd]? (an? |the )?~(issue|bug|problem); patched""",
    de="beh(oben|ebt|ebe|eben|ebung); (ge)?fix(t|ed); repariert; fehler(behebung|korrektur); bugfix",
    ja="バグ修正; 不具合; [をが]直[すし]; 解消",
    ko="해결; 고침; 버그 ?(수정|픽스)",
    zh="修复; 修復; 解决",
)

# Says "repair" if a defect is named with it, and otherwise only "change".
AMENDS = Cues(
    en="""correct(s|ed)?; resolve[sd]?; solve[sd]?; address(es|ed)?; prevent(s|ed)?; avoid(s|ed|ing)?; guard
    handle[sd]?; don't; do not; no longer; never; stop; ensure; make sure; plug; eliminate; protect; restore; otherwise
    properly; only""",
    de="korrigier(t|e|en); korrektur; verhinder[nt]; vermeide[nt]; vermieden; abgefangen; abfangen; gelöst",
    ja="修正; 対処; 対策; 対応; 回避; 防[止ぐ]; 解決; ないように",
    ko="수정; 방지; 조치; 않도록",
    zh="修正; 修改; 防止; 避免; 处理; 优化",
)

# Claims that it is done right now, and so was not before.
RIGHTS = Cues(
    en=r"""correct(s|ed) (?!for)\w+; correctly; properly; correct (the )?\w+ (of|for|in|when|on)
    use (the )?(right|correct|proper); makes? .{1,60}? (work|compile|build|pass)(?=\W*$| (again|on|in|with|when|under))
    (works?|compiles?|builds?|pass(es)?) (again|now)""",
    de="korrigiert",
)

# Names a defect in behaviour, whatever else the subject speaks of.
GRAVE = Cues(
    en=r"""crash(e[sd]|ing)?; seg(fault|v)\w*; sig(segv|abrt|bus); segmentation fault; npe; nullpointerexception; bug
    (null|nil) (pointer )?deref\w*; use.after.free; double.free; data race; race condition; deadlock\w*; off.by.one
    (memory|fd|resource|goroutine) leaks?; (buffer|integer|stack|heap).(over|under)flow; infinite (loop|recursion)
    (a|the) regression(?! test); instead of (panicking|hanging)""",
    de="absturz; abstürze; endlosschleife; speicherleck; fehler (bei|beim|in|im)",
    ja="不具合; クラッシュ; 異常終了; オーバーフロー; メモリリーク",
    ko="버그; 크래시; 누수",
    zh="崩溃; 闪退; 死锁; 死循环; 空指针; bug; 内存泄[漏露]",
)

# Names a defect.
DEFECT = GRAVE | Cues(
    en=r"""panic(s|ked|king)?; (null|nil) pointer; races?; racy; leak(s|ed|ing)?; (over|under)flow(s|ed)?; corrupt\w*
    out.of.(bounds|range); endless loop; hang(s|ing)?; hung; regress(ion|ed); bugs; buggy; broken; broke
    flak(y|iness|e); incorrect(ly)?; wrong(ly)?; erroneous(ly)?; mistakenly; spurious(ly)?; bogus; undefined behaviou?r
    uninitiali[sz]ed; (divi\w+|divide) by zero; data loss; vulnerabilit\w+; xss; cve-\d+; chokes?; stuck; garbled
    freez(es|ing); glitch\w*; (type|key|value|index|attribute|name|import|unicode\w*|reference|assertion|runtime)error
    flicker\w*; (build|compil\w+|link\w*|test|ci) (errors?|failures?)""",
    de=r"stürzte?; fehler; fehlerhaft\w*; falsch\w*; kaputt; defekt",
    ja="""バグ; 落ち[るた]; リーク; 範囲外; 誤[っりる]; 不正; 文字化け; デッドロック; 無限ループ; デグレ; おかし
    エラー[がにと]; 漏れ; (ない|なかった|しまう|いた|なる|れる|する)(問題|の[をで]|件|現象); ビルドエラー
    失敗(する|対策); 動かな; 足りない""",
    ko="""오류; 에러(?! ?(처리|메[시세]지|핸들|코드)); 잘못; (않는|안 ?되는|되는|없는|하는|던) ?(문제|현상|이슈)
    깨[지짐]; 누락""",
    zh="""泄[漏露]; 越界; 溢出; 报错; 乱码; 漏洞; 失效; 无效; 不生效; 不正确; 错位; 丢失; 出错; 导致
    (无法|不能|失败|异常|错误|不|无|未).{0,20}(问题|bug); 出现.{0,6}(异常|错误)""",
)

# Tells how the program misbehaved.
SYMPTOM = Cues(
    en=r"""(would|could|can|will|may|might|to|it|this) (\w+ )?(crash|panic|hang|deadlock|segfault|leak|overflow)
    crash(ed|es); panicked; panics (when|if|on|with); segfault(s|ed); (hangs|hung|deadlocks|deadlocked); leak(ed|s)
    (caus|lead|led|result|trigger)\w* ~(crash|panic|errors?|failures?|to fail|problems|hang|leak|deadlock|exception)\w*
    (was|were|is|are|got|been) (\w+ )?(broken|wrong|incorrect|failing|lost|corrupted|racy|flaky); broke
    (was|were|is|be) (breaking|preventing|causing); prevent(ed|ing|s) ~from \w+ing
    (to|this|that|which|should) (\w+ )?(fix|solve)(e?s)? ~(issue|problem|bug|error|fail|flak|crash|build|race)\w*
    (it|this) breaks; (currently|now|previously|would|builds?|tests?|always|sometimes) fail(s|ed|ing)?
    fail(ed|s|ing) (with|on|when|to|because); failed if; results? in ~(not|incorrect\w*|wrong); incorrectly; wrongly
    erroneously; mistakenly; silently (\w+ed|\w+ing); regression(?! tests?); regressed
    (didn't|did not|doesn't|does not|no longer|never|wasn't|stopped) work(ed|s|ing)?; (an?|this|the) (\w+ )?bug
    (threw|raised) (an? )?\w*(error|exception) (when|if|because); race condition; data race; chokes? on; use.after.free
    double.free; null (pointer )?deref\w*; memory leak; infinite (loop|recursion); off.by.one""",
    de=r"""(wurden?|ging|gingen|funktionierte|funktioniert|klappte|konnten?|war|waren) .{0,50}?nicht; führte ~zu
    stürzte; (schlug|schlägt) ~fehl; wirft ~fehler; (war|waren|wurden?) ~(falsch|fehlerhaft|kaputt); kam es zu
    (vermeidet|behebt) ~(problem|fehler)\w*""",
    ja="""(ない|なかった|しまう|しまっていた|落ちる|なる)(問題|不具合|バグ|現象); てしまって; (エラー|例外)が(発生|出)
    クラッシュし""",
    ko="(않는|안 ?되는|되는|하는|던) ?(문제|현상|버그|오류); (에러|오류)가 (발생|나)",
    zh="""(无法|不能|失败|异常|错误|报错|无效|失效|不生效).{0,20}(问题|bug); (修复|解决).{2,60}(问题|bug)
    导致.{0,20}(失败|异常|错误|崩溃|无法|报错)""",
)

# Hints at a defect, once the message is known to repair something.
HINT = Cues(
    en=r"""errors?; exceptions?; fail\w*; problems?; missing; invalid; stale; unexpected\w*; lost; ignored; previously
    (did|was|were|could|would|does|is)(n't| not); never; used to; too (much|many|early|late); otherwise; twice""",
    de=r"problem\w*; nicht; fehl\w+",
    ja="エラー; 問題; 例外; 失敗; ない",
    ko="문제; 예외; 실패; 않",
    zh="问题; 异常; 错误; 失败; 无法",
)

# What is repaired here is not behaviour.
COSMETIC = Cues(
    en=r"""typo\w*; spelling; misspell\w*; grammar; wording; punctuation; docs?; documentation; doc ?strings?; readme\w*
    (java|rust|go|js|php)docs?; changelog; changes\.\w+; release notes; comments?; man ?pages?; help (info|messages?)
    (end|new|long |blank )lines?(?= *\W*$| in| at); imports? order; urls?(?= *\W*$); licen[sc]e; copyright; formatting
    (code|coding) style; style(?= *$); whitespace(?= *\W*$); indent(ation)?; lint\w*; clippy
    (es|py|kt|ts|go|style|swift|golangci-)lint; (link|shell|static|spell|type)check; flake8; pep ?8; mypy; ruff; rubocop
    (go|rust)?fmt; prettier; checkstyle; (compiler |build |some )?warnings?; badges?; (dead|broken) links?
    links?(?= to| in| for); fix\w* (\w+ ){0,2}links?\W*$; examples?; tutorial; nits?; merge conflicts?; review; naming
    cs; translations?; type (hints?|annotations?); typings?; unused; credits; authors; todo; help text; clang.tidy
    sonar\w*; capitali[sz]ation; anchors?; backticks; const correctness; sphinx; rst; markdown
    (bad|the|incorrect) merge; double spaces?""",
    de=r"\w*(tipp|schreib)fehler; rechtschreib\w+; doku\w*; kommentar\w*; formatierung; übersetzung\w*; text\w*; typo",
    ja="""誤字; 脱字; 誤記; タイポ; コメント; ドキュメント; 文言; 表記; インデント; 警告; 誤変換; スペル; 翻訳
    リンク切れ""",
    ko="오타; 주석; 문서; 문구; 표기; 컨벤션; 포맷팅; 린트; 리드미; 리뷰; 네이밍; (메서드|변수|함수)명",
    zh="""错别字; 错字; 拼写; 注释; 文档; 文案; 格式化代码; 代码格式; 警告; 翻译; 手册; checkstyle; javadoc; 链接; 示例
    排版; 代码(规范|风格)""",
)

# Says nothing of which defect it was.
VAGUE = Cues(
    en=r"""(bug|hot)?fix\w*; bugs?; issues?; problems?; errors?; tests?; testing; specs?; builds?; ci; things?; stuff
    code; an?; the; some; few; more; minor; small; little; quick; another; other; various; several; misc; again; last
    previous; it; this; that; for; of; in; to; and; up; with; try; attempt; oops; commit; unit; acceptance; integration
    e2e; failing; broken; closes?; refs?; see; wip; pr; gh; really; final; couple; potential; possible; stupid; silly
    mistakes?; skip; patch; travis; github; two; bunch; multiple; edge; cases?; src; versions?; names?
    from \w+( \w+)?\W*$; \S+ fixes\W*$""",
    de="fehler; behoben; kleine[rn]?; einige; diverse; ein; korrigiert; problem",
    ja="バグ; 不具合; 修正; 軽微な; 細かい; テスト; エラー; [をの]",
    ko="버그; 오류; 에러; 수정; 해결; 테스트; 사소한; 문제",
    zh="修复; 解决; 问题; 一些; 若干; 部分; 已知; 代码; 几个; 错误; 测试; [小的了]",
)

# Opens a subject that brings something new, or moves what is there.
BUILDS = Cues(
    en=r"""add(s|ed|ing)?; implement\w*; introduc\w+; support; allow; new; bump\w*; upgrade; release; prepare
    refactor\w*; rename\w*; move[sd]?; document\w*; clarify; (regression )?tests?; simplify; clean ?up; deprecate
    improve\w*; optimi[sz]e; version; v?\d+\.\d+""",
    zh="新增; 添加; 增加; 支持; 升级",
)

# Opens a subject that guards against something.
GUARDS = Cues(
    en="""don't; do not; never; prevent; avoid; stop; skip; check; handle; ensure; make sure; only; always; ignore
    reset; guard; catch; restore; preserve; escape; clamp; reject; wait; also; close; free; release the""",
)

# In a subject, says that something was amiss.
AMISS = Cues(
    en=r"""bad; missing; proper; correct; right; invalid; stale; non-?existent; accidental\w*; unexpected\w*; fail\w+
    twice; errors?; exceptions?; e(no|conn|inval|intr|again|pipe|perm|acces)\w*; null; nil; empty; lost; forgot\w*""",
    de="fehl(te|ten|ende[nrs]?)",
    ja="足りな; 抜け",
)

# In a body, tells of what used to happen.
FORMERLY = Cues(
    en=r"""previously; currently; otherwise; before this; used to; without this; leading to; leads to; causing; caused
    (was|were) (still |not |only |always |never )?\w+ing; (was|were) (not|never) \w+; (wasn't|weren't|didn't|did not)
    would(n't)? (not |never |then )?(be|get|end|return|throw|fail|\w+ed); shouldn't; should not; fail(s|ed)?
    could trigger"""
)

# Opens a sentence that says what was done.
DONE = Cues(
    en="""(this|the) (commit|patch|change|pr|fix); fix(ed)? (this|it|that|by); to (fix|avoid|prevent); instead; now; so
    we now; use; add; make; check; remove; move; change; set; switch; avoid; ensure; only; don't; do not; let's; skip
    handle; pass; return; replace; call; keep; reset; restore; revert; guard; initiali[sz]e; (it|they) now; solution
    always; wrap; drop""",
    de="jetzt; nun; stattdessen; daher; deshalb",
)
