"""The wording by which a note tells of trouble, in English, German, Japanese, Korean and Chinese."""

from cairn.indexer.mining.rules.matching import Cues

# Tells that something did go wrong.
MISHAP = Cues(
    en=r"""(got|getting|received|receiving|saw|seeing|hit|hitting|encountered|had|having) ~(error|exception|warning)s?
    (got|getting|saw|seeing|noticed) ~(failures?|crashes|timeouts); noticed ~errors?
    (was|were|am|kept|keep|i'm) getting (\w+ )?§; (i|we) (\w+ ){0,2}?accidentally
    (gave|giving|threw|throwing|raised|showed|produced|caused) ~(errors?|exceptions?|[45]0\d)
    (returned|reported|resulted in) ~(errors?|exceptions?|[45]0\d)
    (gave|got|returned|said|showed) ~(denied|not found|refused)
    (didn't|did not) (\w+ )?(load|connect|run|install|show|render)
    (ran|run|running|bumped) into ~(errors?|problems?|issues?|bugs?|trouble|snag); (following|this) (\w+ )?error; failed
    (was|were|is|are|kept|keeps|started|began) (\w+ly )?(failing|crashing|hanging|timing out|breaking)
    (started|began) to (fail|crash|hang); fails (with|on|to|when|because|after); crashed; crashes (with|on|when|after)
    errored; errors out; panicked; segfaulted; hung; froze; timed out; deadlocked; blew up; broke; (was|were|got) stuck
    (was|were|is|are|got) (\w+ly )?(broken|corrupted|flaky|oom.?killed); ran out of (memory|disk|space); leaked
    (didn't|did not|wouldn't|would not|wasn't|weren't|isn't|no longer) (\w+ )?(work|works|working|start|boot|compile)
    stopped (working|responding); refused to; complain(ed|ing); (was|were) unable to; went wrong
    (surprising|unexpected|weird|strange|odd|mysterious|confusing|wrong) (behaviou?r|results?|bug|errors?|problem)
    (problem|issue|bug) (i|we) (had|hit|was having|were having|ran into|found); (found|exposed|hit) a bug
    (i|we)('ve| have)? (\w+ )?(had|hit|faced) (problems|trouble|(a|an|one) (\w+ )?(problem|issue|bug) (with|where))
    (was|were|kept) (\w+ )?(throwing|timing|getting stuck|running out); wouldn't let; (couldn't|could not) get ~work\w*
    there (was|were) (an? )?(\w+ )?(error|problem|bug)s?; (i|we) (\w+ )?(get|see|receive) ~(error|exception|warning)s?
    the (problem|issue|bug|trouble) was; tripped (me|us) up; bit (me|us)""",
    de=r"""(folgende[rnm]?|diese[rnm]?) fehler(meldung)?; (kam|erschien|bekam|erhielt|bekomme|erhalte) ~\w*fehler\w*
    mit (de[rm] |eine[rm] )?(fehler)?meldung; fehlgeschlagen; (schlug|schlägt|schlugen) .{0,60}?fehl; abgestürzt
    (stürzte?|brach|bricht) .{0,60}?ab; scheiterte?; (funktionierte|startete|lief|ging|klappte|ließ sich) ~nicht
    (funktioniert|startet|läuft|geht|bootet|reagiert) ~nicht mehr; (hatte|stieß) ~(das|ein|folgendes) problem
    (trat|tritt) ~(fehler|problem)\w* ~auf; verweigerte; hängen geblieben""",
    ja="""(エラー|例外|警告|error|exception)(メッセージ)?[がもに].{0,6}?(出[たてまる]|で[たて]|発生|起き[たてま]|起こ[っり]|表示され|吐か)
    (エラー|不具合|バグ|問題|現象|事象)[がもに].{0,6}?(出[たてまる]|で[たて]|発生|起[きこ]|遭遇); エラー[にと]な[っりる]
    エラーで; エラーを吐; (以下|下記|次|こんな|この)の?(ような)?エラー; 怒られ; ハマ[っり]; はま(った|りま)
    失敗(した|しま|して|する); 落ち(た|てしま|ました); クラッシュし; 動(かなかった|きませんでした|かなくな|かない)
    詰ま(った|りま); (でき|され|くれ|起動し|動作し|機能し|効か|繋がら|つながら|通ら|見え|使え|開け)なくな
    うまく(いか|いき|動|行か)(な|ませ|ず); 文字化け; と言われ; 死ぬように; 正常に動か; 壊れ; 困って(い?た|いま); 躓
    つまず; (されませんでした|されなかった|できませんでした); 正常に.{0,6}ない; タイムアウトし""",
    ko=r"""(에러|오류|예외|문제|버그|이슈|현상|error|exception)[가이를을도]? ?(\S+ )?(발생(했|하였|해|하면서)|생겼)
    (에러|오류|예외|경고|error)[가이를을도]? ?(\S+ )?(났|나서|나면서|떴|뜨[면는고며]|뜬다|떠서|만났|마주)
    실패(했|하였|해서|한다|함); (되지|하지|뜨지|나오지|보이지) 않(았|는 (문제|현상|이슈|오류))
    안 ?(됐|되었|되는 (문제|현상)|되길래); (다음|아래)[과와] 같은 (에러|오류); 버그가 있; 죽었; 깨졌; 깨지는; 먹통
    삽질""",
    zh="""报(?<!、报)错(?!、); 報錯; 报了.{0,12}错
    (出现了|遇到|碰到|发生了|抛出了|提示|弹出)[^，。]{0,16}?(错误|异常|故障|bug|error|exception)
    (如下|以下|下面)的?(错误|异常); 出现[^，。]{0,16}?(错误|error)
    (遇到|碰到|出现|发现)了?(一个|个|这个|这样|如下|以下).{0,8}?问题; 失败了
    (启动|安装|编译|连接|构建|部署|运行|执行|打包|登录|加载)失败; 崩溃了; 闪退; 挂了; 卡死; 卡住
    无法(正常|启动|访问|连接|打开|登录|运行); 不生效; 不起作用; 出问题了; 出错了; 乱码; 踩坑; 起不来; 打不开
    跑不起来""",
)

# Says that something does not work, now or as a rule.
FAULT = Cues(
    en=r"""fails; failing; crash(es|ing); breaks; hangs; freezes; times out; segfaults; panics; complains; errors? when
    (doesn't|does not|don't|won't|not) (\w+ )?(work|working|start|load|loading|compile|connect|respond|responding)
    (doesn't|does not|won't|isn't|is not|aren't|not) (\w+ )?(showing|show up|appear|appearing|recogni[sz]ed|updating)
    (couldn't|could not|can't|cannot|unable to) (connect|find|start|load|open|access|install|log ?in|reach|get)
    (wasn't|weren't|was not|were not) (\w+ly )?\w+(ing|ed); not found; denied; refused; exceeded; no (such|module named)
    the (problem|issue) (is|here); (a|this|that) problem (where|with|is); (one|only|first|next) (problem|snag|catch):
    (get|gets|see|receive|throws?|raises?|gives?|shows?|produces?|causes?|results? in) (\S+ ){1,3}?(error|exception)
    (run|runs) into ~(problems?|issues?|trouble); (returned|returning|got|getting|with) (an? )?[45]0\d; out of memory
    oom; (could|can) ?not be \w+ed; (was|were|got|being) (blocked|rejected|ignored|killed); can't (resolve|see)
    missing from; (if|when) you (\w+ )?(see|get|hit) §; too slow; garbled; mangled; disappeared; won't let
    infinite loop; locked out; unresponsive; no effect""",
    de=r"""hängt; (funktioniert|funktionieren|startet|klappt|lädt) ~nicht; (das|ein|dieses) problem
    nicht (mehr )?(erreichbar|gefunden|starten|möglich); probleme (mit|bei|beim)""",
    ja="""落ちる; 固まる; 効かない; 見つか(らない|りません); おかし[いく]; くれない; 問題が(あ|生じ); 不安定; フリーズ
    (反映|表示|認識)され(な|ませ|ず); (動作|起動)し(な|ませ); 繋がらな; つながらな; 崩れ""",
    ko=r"""(에러|오류|예외)[가이] ?(\S+ )?(발생|[나난날뜨]); 안 ?(됨|된다|돼|되는); (동작|작동)(하지|이) ?[않안]
    깨[짐진]; 멈[춘춤추췄]; (되|하|있)지 ?않았; 못 ?[찾읽]; 효과가 없; (되지|하지|나오지|뜨지) ?않[을는] ?(때|경우)
    안 ?[될뜰] ?때; (에러|오류) ?[가]? ?[날뜰] ?때; exception이 발생""",
    zh="找不到; 不正常; 不显示; 不能(启动|访问|连接|使用|正常); 不通过; 没有?反应; 没有?效果; 连不上; [个有的]坑",
)

# May tell of trouble, or only speak of it.
TROUBLE = (
    MISHAP
    | FAULT
    | Cues(
        en=r"""errors?; exceptions?; bugs?; buggy; fail(ures?)?; crash; broken; stuck; timeouts?; flaky; deadlocks?
        (memory )?leaks?; race condition; segfault; regression; outage; incorrectly; corrupt(ed|ion)?; accidentally
        wrong; silently; confusing; (returns?|an?) [45]0\d""",
        de=r"""fehler(n|s|meldung|meldungen|haft\w*)?; absturz; abstürze; kaputt; defekt; zeitüberschreitung
        falsche?[nrs]?; speicherleck""",
        ja="""エラー; 例外; 不具合; バグ; 失敗; 障害; クラッシュ; てしま[ういっ]; できない; できません; されない
        されません; タイムアウト; メモリリーク; 落とし穴""",
        ko="에러; 오류; 버그; 실패; 장애; 충돌; (되지|하지) 않[는아고음]; 문제[가점]; 타임아웃; 누수",
        zh="""报错; 错误; 錯誤; 异常; 失败; 失敗; 故障; 崩溃; 无法; 無法; 超时; 无效; 失效; 出错; 不了; 泄[漏露]; 死锁
        冲突""",
    )
)

# Tells that something was not as expected, without a word for trouble.
SNAG = Cues(
    en=r"""unfortunately; sadly; annoying(ly)?; frustrat\w+; surprisingly; (my|a) surprise; surprised; oddly; strangely
    (the|one|a) (catch|gotcha|snag|wrinkle|hitch); no matter (what|how); nothing (happened|worked); no luck; to no avail
    (but|however|except|turn(s|ed) out) ~(didn't|did not|doesn't|does not|wasn't|isn't|won't|wouldn't|couldn't)
    (but|however) ~(is|was|were|came back|returned|got) (null|empty|blank|missing|nothing|ignored)
    (i|we) (\w+ )?expected; (i|we) (\w+ )?tried .{0,160}?but; took (me )?(a few|several) (tries|attempts)
    (couldn't|could not) (figure|work) out why; for some reason; stumped; puzzl\w+; baffl\w+; caught (me|us) out
    (this|that|which|it) (\w+ )?caused; what you get instead; mysterious\w*""",
    de=r"leider; ärgerlich\w*; seltsamerweise; komischerweise; (aber|jedoch|allerdings) ~nicht; plötzlich",
    ja="""なぜか; 何故か; ところが; 残念ながら; (期待|想定|意図)(通り|どおり|した).{0,10}(な[いか]|ません); 困[っりる]
    罠""",
    ko="""이상하게; 갑자기; (그런데|근데|하지만|그러나).{0,40}(않았|안 ?[되됐돼]|없었)
    (예상|생각|의도)[과와] (달리|다르)""",
    zh="奇怪; 居然; 竟然; 突然; 没想到; (但是?|然而|可是|结果).{0,30}(却|发现|并没有|不行); 发现.{0,20}(不|没有)",
)

# The writer tells of what happened to them.
RECOUNTED = Cues(
    en=r"(i|we) (\w+ )?(\w+ed|was|were|had|got|ran|found|saw|kept|hit|did\w*|could\w*); (me|my|our); today",
    de=r"ich; mir; mich; mein\w*; wir; heute; neulich",
    ja="ました; でした; [っしれ]た(。|ところ|ら|の[でだ])",
    ko="[았었했였됐났][다는어고더습]; 길래",
    zh="我(?!们); 今天; 最近; 昨天; 同事; 发现; 遇到; 了[，。]",
)

# Holds a word of trouble or of remedy and means neither.
HARMLESS = Cues(
    en=r"""(error|exception|failure)[ -](handl\w+|pages?|codes?|rates?|types?|class(es)?|tracking|reporting|boundar\w+)
    (handl\w+|catch\w*|ignor\w+|log|logs|logging|custom|standard|any) (\w+ )?(errors?|exceptions?|failures?)
    trial.and.error; (no|without|zero|0|never|not) (\w+ )?(errors?|problems?|issues?|failures?|failed|bugs?|crash\w*)
    (with|one) (the )?exception( of)?; bug (reports?|tracker|bounty); fail[ -](fast|safe|over)
    broke (it )?(down|up|out)
    fixed[ -](width|size|length|point|number|position|set|rate|cost|price|height|value|interval|time|list|amount)s?
    (a|is|are|with) fixed; broken (down|up|into); breaks (down|up); (first|a|the|each|every|of|for|on) failed
    (resolved?|resolves) (to|against|the (host|path|name|promise))
    (alternative|different|elegant|hosted) solutions?""",
    de=r"(ohne|keine?n?) (\w+ )?(fehler|problem)\w*; fehlerbehandlung; im falle? eines fehlers",
    ja="""(エラー|例外)(処理|ハンドリング|ページ|画面|コード|クラス); 試行錯誤; 名前解決; 依存(関係の?)?解決; 課題解決
    問題解決; (エラー|問題)[はもが]?(な[いくし]|ありません|出な|になることなく)""",
    ko="""(에러|오류|예외) ?(처리|핸들링|페이지|코드|검출); 오류가 있을 수; (문제|에러|오류)[가는]? ?없
    문제 ?해결 ?(능력|력)""",
    zh="""(错误|异常)(处理|码|捕获|监控|收集|上报|页面|队列|消息队列); (没有?|不会|无|不再)(任何)?(问题|报错|错误|异常)
    捕获异常; 解决不了""",
)

# What would or might happen is no event.
SUPPOSED = Cues(
    en="if; unless; would(?!n't| not); will; 'll; might; may; should; can; otherwise; in case; whenever; for example",
    de="falls; würde; könnte; kann es; sollte; sonst; andernfalls",
    ja="場合[はに、が]; 可能性; かもしれ; ことがあ; 注意; ないと; 例えば; たとえば",
    ko="수 있; 수도 있; 경우[가에]; 만약; 않으면; 예를 들; 주의",
    zh="如果; 若; 可能; 否则; 会(?!话); 假设; 避免; 防止; 比如; 例如; 假如; 即使",
)

# Announces the message that follows.
MESSAGE = Cues(
    en="errors?; exceptions?; messages?; warnings?; traceback",
    de=r"\w*meldung; fehler",
    ja="エラー; 例外; 警告; 怒られ; 言われ",
    ko="에러; 오류; 메[시세]지",
    zh="报错; 错误; 异常; 提示",
)

SHOWS = Cues(en=r"(shows|gives|produces|throws|returns|results in|producing|get|see) (\w+ )?(an?|this|the)")

# Brings in code that shows the trouble, and does not cure it.
EVIDENCE = Cues(
    en=r"""output; logs?; trace(back)?; example; repro\w*; looks? like; looked
    (my|our|the|this) (\w+ )?(code|config\w*); tried; version; environment; expected; see; shows?; returns?""",
    de="ausgabe; beispiel; log; versucht",
    ja="ログ; 出力; 全文; 環境; 再現; コードは; 例",
    ko="로그; 출력; 환경; 코드는; 예시",
    zh="日志; 输出; 环境; 复现; 代码如下; 示例; 查看",
)

# The writer is still looking for the remedy.
OPEN = Cues(
    en=r"""no (idea|clue); (don't|do not) know (why|how|what); not sure why; any (ideas?|help|suggestions?); unresolved
    (steps )?to reproduce; expected (behaviou?r|results?); still (fails|failing|broken|investigating|happens|open)
    not (yet )?(been )?(fixed|solved|resolved); no (known )?(fix|workaround|solution)
    needs? (to be )?(fix|investigat)\w*""",
    de="keine ahnung; (noch )?(nicht|un) ?(gelöst|behoben); noch keine lösung; weiß jemand",
    ja="未解決; 原因不明; 調査中; 再現手順; 解決して(いない|いません)",
    ko="미해결; 모르겠; 조사 중; 재현 ?(방법|절차); 해결하지 못",
    zh="未解决; 原因不明; 不知道为什么; 求助; 复现步骤; 还没有?解决",
)

# Gives a cause. In Japanese and Korean the cause comes before these words, so the whole sentence is kept.
BECAUSE = Cues(
    en=r"""because; caused by; due to; since (the|it|we|its|our); turn(s|ed) out; the (cause|reason|culprit); root cause
    (realized|realised) that; the (problem|issue|bug) (is|was) that; (found|discovered|spotted|noticed) that
    (it )?looks like \w+ has""",
    de="weil; ursache; (der )?grund; (liegt|lag) (es )?(daran|an); verursacht; schuld; stellte sich heraus",
    ja="原因; せいで; ためで(す|した); からで(す|した); が理由; 犯人; どうやら",
    ko="때문; 원인; 알고 ?보니; 이유는; 탓",
    zh="因为; 由于; 原因; 导致; 原来是; 发现是; 造成; 最[终后]发现",
)
