"""The wording by which a note tells of trouble and of its remedy, in English, German, Japanese, Korean and Chinese."""

from cairn.indexer.mining.rules.matching import Cues, Roles

# Names of sections. One that names both a cause and a remedy counts as the remedy.
ROLES = Roles(
    solution=Cues(
        en="""(the |a |my |our |quick |final |possible |temporary |permanent |working )?(solutions?|fix|fixes)
        (the |a |temporary )?work-?arounds?; resolution; remedy; remediation; mitigation; fix applied; what fixed it
        how (to|i|we) (fix|solve|resolve)(e?d)?( it| this)?; what worked; (fixed|solved|resolved)( by| with)?; to fix
        (root )?causes? (and|&) (fix|solutions?); corrective actions?""",
        de="""(die |meine )?lösung(en|sweg|sansatz)?; abhilfe; (fehler|problem)?behebung; problemlösung; umgehung
        ursache und lösung""",
        ja="""(解決|対処|対応|回避|修正|解消)(策|法|方法|手順|内容|案|した方法); 解決(編|した)?; 対処; 対策
        原因(と|・|および)(解決|対処|対策|対応)(策|法|方法)?; 直し方""",
        ko="""(문제 |에러 |오류 )?해결 ?(방법|방안|책|법|과정|하기)?; 조치( ?(방법|사항|내용))?; 대처( ?방?법)?; 솔루션
        원인 ?(및|과) ?해결 ?(방법|방안|책)?""",
        zh="""(最终|临时|问题)?(解决|解決|处理|修复|消除)(方案|方法|办法|辦法|方式|措施|步骤|过程|思路)(如下)?
        (问题)?解决(问题)?; 修复; 对策; 原因(及|与|和)解决(方案|方法|办法)?""",
    ),
    cause=Cues(
        en="""(the |root |possible |likely |underlying )?causes?( analysis)?; reason; diagnosis
        why (it|this) happen(s|ed)""",
        de="(die |mögliche |fehler)?ursachen?; grund",
        ja="(根本|エラーの|問題の|発生)?原因(調査|分析)?",
        ko="(문제 |에러 |오류 |발생 )?원인( ?(분석|파악))?",
        zh="(根本|问题|错误|报错|故障|可能)?原因(分析|排查)?; 问题(分析|定位|排查); 根因(分析)?; 排查(过程)?; 分析原因",
    ),
    symptom=Cues(
        en="""(the )?(errors?|bug|symptoms?|failure|incident); error (messages?|output|logs?); what went wrong
        (actual|observed|current) (behaviou?r|results?); describe the bug; bug description; what happened""",
        de="(der |die )?fehler(meldung|bild|beschreibung)?; symptome?",
        ja="""(発生した|起きた)?(エラー|事象|現象|症状|不具合)(内容|メッセージ|文|の内容)?
        (起きた|起こった|ハマった)こと""",
        ko="(발생한? ?)?(에러|오류|증상|현상|버그) ?(내용|메시지|메세지|상황|로그|발생)?",
        zh="(问题|故障|错误|异常)?现象; (报错|错误|异常|故障)(信息|内容|描述|提示|日志|如下)?; 症状",
    ),
    problem=Cues(
        en="(the |my |our )?(problems?|issue)( description| statement| encountered)?; gotcha; pitfall",
        de="(das )?problem(stellung|beschreibung)?",
        ja="(発生した|起きた)?問題(点|の概要|の内容)?; 課題; 困ったこと",
        ko="(발생한? ?)?(문제|이슈) ?(점|상황|발생|정의|인식|현상)?",
        zh="(遇到的|出现的?)?(问题|問題)(描述|背景|说明|场景)?",
    ),
    afterword=Cues(
        en="references?; see also; further reading; related( articles| issues)?; links; sources?",
        de="quellen?; siehe auch",
        ja="参考(資料|リンク|文献|記事)?",
        ko="참고( ?자료)?; 출처",
        zh="参考(资料|链接|文章)?",
    ),
)

# Part of every name above that a lesson needs, for ruling out a note unread.
SECTION_STEMS = Cues(
    en="""solutions?; fix(es|ed)?; solved?; resol(ved?|ution); work-?arounds?; remed(y|iation); mitigation; what worked
    corrective; symptoms?; (actual|observed|current) (behaviou?r|results?); trouble-?shooting""",
    de=r"lösung\w*; abhilfe; (fehler|problem)?(behebung|lösung); umgehung; symptome?",
    ja="解決; 対[処策]; (対応|回避|修正|解消)[策法方手内案し]; 直し方; 事象; 現象; 症状",
    ko="해결; 조치; 대처; 솔루션; 증상",
    zh="解[决決]; 消除方法; 处理(方[案法式]|办法|措施|步骤|过程|思路); 修复; 对策; 现象",
)

# Heads a list of problems, each with its answer.
CATALOGUE = Cues(
    en="trouble-?shooting; (common|known|frequent) (issues|problems|errors); gotchas; pitfalls",
    de="fehlerbehebung; fehlersuche; problembehandlung; (bekannte|häufige) (probleme|fehler)",
    ja="トラブルシュー; よくあるエラー; ハマ(った|り)(点|ところ|ポイント|どころ); エラー(集|まとめ|対処)",
    ko="트러블 ?슈팅; (에러|오류) ?(모음|정리|노트); 삽질",
    zh="常见(错误|报错|故障); 故障排[除查]; 踩坑; 遇到的(问题|坑); (问题|报错|错误)(汇总|记录|集锦)",
)

# Tells that something did go wrong.
MISHAP = Cues(
    en=r"""(got|getting|received|receiving|saw|seeing|hit|hitting|encountered|had|having) ~(error|exception|warning)s?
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
    (surprising|unexpected|weird|strange|odd|mysterious|confusing|wrong) (behaviou?r|results?|bug|errors?|problem|way)
    (problem|issue|bug) (i|we) (had|hit|was having|were having|ran into|found); (found|exposed|hit) a bug
    the (problem|issue|bug|trouble) was; tripped (me|us) up; bit (me|us)""",
    de=r"""(folgende[rnm]?|diese[rnm]?) fehler(meldung)?; (kam|erschien|bekam|erhielt|bekomme|erhalte) ~\w*fehler\w*
    mit (de[rm] |eine[rm] )?(fehler)?meldung; fehlgeschlagen; (schlug|schlägt|schlugen) .{0,60}?fehl; abgestürzt
    (stürzte?|brach|bricht) .{0,60}?ab; scheiterte?; (funktionierte|startete|lief|ging|klappte|ließ sich) ~nicht
    (funktioniert|startet|läuft|geht|bootet|reagiert) ~nicht mehr; (hatte|stieß) ~(das|ein|folgendes) problem
    (trat|tritt) ~(fehler|problem)\w* ~auf; verweigerte; hängen geblieben""",
    ja="""(エラー|例外|警告|error|exception)(メッセージ)?[がもに].{0,6}?(出[たてまる]|で[たて]|発生|起[きこ]|表示され|吐か)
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

# May tell of trouble, or only speak of it.
TROUBLE = MISHAP | Cues(
    en=r"""errors?; exceptions?; bugs?; buggy; fail(s|ing|ures?)?; crash(es|ing)?; broken; breaks; hangs; freezes; stuck
    timeouts?; times out; flaky; deadlocks?; (memory )?leaks?; race condition; segfaults?; panics; regression; outage
    (doesn't|does not|don't|won't|not) (\w+ )?(work|working|start|load|loading|compile|connect|respond|responding)
    (couldn't|could not|can't|cannot|unable to) (connect|find|start|load|open|access|install|log ?in|reach|get)
    (wasn't|weren't|was not|were not) (\w+ly )?\w+(ing|ed); not found; denied; refused; incorrectly; corrupt(ed|ion)?
    the (problem|issue) (is|here); (a|this|that) problem (where|with|is); accidentally; wrong; out of memory; oom
    (returns?|returned|returning|with|an?) [45]0\d; too slow; garbled; disappeared; silently; confusing; won't let
    (one|only|first|next) (problem|snag):""",
    de=r"""fehler(n|s|meldung|meldungen|haft\w*)?; absturz; abstürze; kaputt; defekt; hängt; zeitüberschreitung
    (funktioniert|funktionieren|startet|klappt|lädt) ~nicht; nicht (mehr )?(erreichbar|gefunden|starten|möglich)
    (das|ein|dieses) problem; probleme (mit|bei|beim); falsche?[nrs]?; speicherleck""",
    ja="""エラー; 例外; 不具合; バグ; 失敗; 障害; クラッシュ; 落ちる; 固まる; てしま[ういっ]; できない; できません
    されない; されません; 効かない; 見つか(らない|りません); タイムアウト; おかし[いく]; メモリリーク; 落とし穴
    くれない; 問題が(あ|生じ)""",
    ko="""에러; 오류; 버그; 실패; 장애; 충돌; (되지|하지) 않[는아고음]; 안 ?(됨|된다|돼|되는); 문제[가점]; 타임아웃
    누수; 깨[짐진]""",
    zh="""报错; 错误; 錯誤; 异常; 失败; 失敗; 故障; 崩溃; 无法; 無法; 超时; 无效; 失效; 出错; 找不到; 不了; 泄[漏露]
    死锁; 不正常; 不显示; 冲突; 不能(启动|访问|连接|使用|正常)""",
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

# Says that this did put it right.
CURED = Cues(
    en=r"""(the|my|our) (\w+ )?(fix|solution|work-?around|remedy|cure) (\w+ ){0,3}?was
    (the|my|our) (\w+ )?fix (\w+ ){0,2}?is; (fixed|solved|resolved|cured); worked around
    got (around|past|rid of) (it|this|that|the (error|problem|issue)); went away; started working
    (works|worked|working|passes|passed|green) again""",
    de=r"""behoben; gelöst; löste; geholfen; half; abhilfe; (die|meine) lösung war
    (funktioniert|läuft|geht|klappt|lief|startet|funktionierte) ~wieder""",
    ja="""(解決|解消|回避|対処)(し|でき|され)(た|ました); 解決(。|！|$); [直治](った|りました); なお(った|りました)
    うまくい(った|きました); (動く|通る|できる|される|読める)ようにな(った|りました)
    (たら|ところ)、?.{0,20}?(動き|動い|でき|成功し|通り|通っ)(ました|た); 出なくな; 事なきを得; 解決済""",
    ko="""해결(했|하였|됐|되었|됨|함| ?완료|이 되었); 고쳤; (니|더니|니까) (잘 )?(된다|됐|되었|됩니다|해결)
    정상(적으로)? ?(동작|작동|실행)(했|하였|되었|됐)""",
    zh="""(问题|终于|成功|完美|顺利|才|已|就|后)(得以|得到)?解[决決]; 解[决決]了(?!什么|哪些); 修复了
    就(好|正常|没问题)了; 恢复正常; 问题消失; (最[后终]|于是).{0,30}解决""",
)

# Says that this puts it right, as a study note may too.
CURE = CURED | Cues(
    en=r"""(the|a|my|our|one|easiest|quick|simple|real) (\w+ )?(fix|solution|work-?around|remedy|cure)
    (fix|fixes|solves?|resolves?|fixing|solving) (it|this|that|these); work(ing|s)? around; workarounds?
    (fix|fixes|solves?|resolves?|address) (the|a|my) (\w+ )?(problem|issue|error|bug); did the trick; (goes|go) away
    (get|gets) (around|past|rid of) (it|this|that|the (error|problem|issue)); starts working; now (it )?(works|passes)
    (this|that|what) worked; worked (instead|for me); got (it|this|things) (working|to work); to the rescue
    did what i (wanted|needed); had the desired effect; to address (it|this)""",
    de=r"(die|eine|als|meine|zur) (\w+ )?lösung; beheben; behebt; (zu|sich) lösen; löst; hilft; umgehen",
    ja="""解決(して|します|でき|す[るれ]|です|策|方法|法); 解消(し|され|でき); 回避(でき|します|策|する)
    [直治](ります|る。); 対処(法|方法|します|でき); 修正し(た|ました); エラーに(なりません|ならな)""",
    ko=r"""해결(된다|됩니다|할 수|하려면|하기 위|하는 방법|이 [되된]| ?방법| ?방안|책|한다|해 ?[주줬보]|\W*$); 우회
    고칠 수; 정상(적으로)? ?(동작|작동|실행)(한다|합니다|된다|됩니다); 수정(했|하였)""",
    zh="""解决(方法|办法|方案|方式|的办法|的方法|这个问题|此问题|该问题|[。！：]|$); (即可|可以|就能)(解决|修复)
    解決辦法; 就(可以|行|ok)了; 搞定""",
)

# Says that something was or can be done. It is a remedy only soon after a mishap.
STEP = Cues(
    en=r"""instead; turn(s|ed) out; (ended|end) up; (had|have|need|needs|needed) to; (is|was|are) (required|needed)
    by \w+ing; (this|that|which|it) works; eventually; the (trick|key|answer) (is|was); figured (it |this )?out; until i
    (i|we) (\w+ )?(added|changed|switched|set|removed|deleted|upgraded|downgraded|pinned|replaced|installed|used|moved)
    (i|we) (\w+ )?(restarted|increased|raised|disabled|enabled|rewrote|edited|updated|reverted|cleared); you can
    make sure; be sure; (i|we) now; (i|we) ran (this|these|the following); to avoid (it|this|that)
    the (right|correct) way; here's (how|the|what); so (i|we) \w+ed
    (and|then|now) (\w+ ){0,2}?(worked|works|succeeded)""",
    de=r"""stattdessen; muss(te)?; müssen; einfach; genügt; reicht; indem; danach; anschließend; nachdem; deshalb; daher
    (gelöscht|geändert|gesetzt|installiert|angepasst|entfernt|erhöht|deaktiviert|umgestellt|ersetzt)""",
    ja="""(れば|たら|すると|で)、?(ok|よい|良い|いい|大丈夫); 必要があ; ことで; したがって; ように(し[たま]|する)
    ことにし(た|ま); 代わりに; これで
    (追加|変更|削除|設定|指定|インストール|更新|再起動|追記|修正)(し[たま]|する|して|すれ); ましょう; 結論; 正解; おくと
    したら; そこで""",
    ko="""[하주]면 ?(된다|됩니다|됨|된|끝); 해 ?[줘주]야; 해야 ?(한다|합니다|함); 대신; 결국; 알고 ?보니
    (추가|변경|삭제|설정|설치|수정|제거|재시작|업데이트)(했|하였|해 ?[주줬준]|하니|한다|하면|하여); 바[꿔꾸꿨]""",
    zh="""即可; 就可以; 需要; 改[成为用]; 换[成用]; 加上; 添加; 删[除掉]; 修改; 重启; 重新; 升级; 降级; 最[终后]发现
    原来是; 于是; 记得; (运行|执行)(以下|如下|下面)""",
)

# Names what the trouble came for want of.
LACKING = Cues(
    en=r"without (it|this|that|these|the|§); before (i|we) \w+ed; until (i|we) \w+",
    ja="これ(がない|をしない|をやらない)と",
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

# In a title, promises a remedy.
FIXING = CURE | Cues(
    en=r"fix\w*; solv\w+; avoiding; debugging", ja="対応; 対策; 原因", ko="해결; 원인", zh="解决; 排查"
)

# Opens an instruction.
ORDER = Cues(
    en="""run; re-?run; use; set; unset; add; remove; delete; install; reinstall; upgrade; downgrade; update; restart
    pass; check; ensure; make sure; try; increase; raise; lower; clear; change; switch; disable; enable; pin; replace
    wait; kill; stop; export; rebuild; retry; verify; put; move; rename; call; wrap; just; always; never; pinned; added
    raised; adding; setting; switching; removing; upgrading; downgrading; changing; passing; pinning; restarting
    disabling; deleting; clearing; raising; increasing; switched; removed; upgraded; downgraded; changed; restarted
    increased""",
    de=r"""führe; installiere; setze; lösche; starte; (über)?prüfe; verwende; ändere; entferne; kopiere; stelle; füge
    \w+en sie""",
)

# The remedy is what came before.
THAT_DID_IT = Cues(
    en=r"""(that|this|which|it) (\w+ )?(fixed|solved|resolved|did|worked|fixes|solves); after (that|this|which)
    (having done|doing|after running) (this|that); desired effect; (went|goes) away; started working; works (again|now)
    now (it )?works""",
    de="danach; damit; dadurch; anschließend; seitdem; wieder",
    ja="これ(で|ら|により); すると; 上記; 以上で; 無事",
    ko="이렇게; 그러면; 그랬더니; 이후; 위와 같이; 정상",
    zh="这样; 之后; 然后; 至此; 就(好|正常|可以|行)了; 问题解决; 恢复正常; 搞定",
)

# Denies a remedy, or only hopes for one.
UNCURED = Cues(
    en=r"""(not|never|cannot|\w+n't|unable to|yet to|nothing|neither|none) (\w+ ){0,3}?(fix|solve|resolve|help)\w*
    (no|any|without an?) (\w+ )?(fix|solution|work-?around)s?
    (\w+n't|not|never) (\w+ ){0,3}?(fix|solution|work-?around)
    (need|needs|have|has|want|going|trying|tried|plan|planning|how|todo:?)( to)? (be )?(fix|solve|resolve)\w*
    (will|i'll|we'll|must|should|let me|let's|please) (be )?(fix|solve|resolve)\w*
    (there's|is there|for) a (fix|work\w+)
    (\w+n't|not|never|nothing|neither) (\w+ ){0,2}?(work|worked|works|go away|gone away); un(solved|resolved|fixed)
    (used to|it|this) work(ed|s)? (fine )?(before|until|yesterday|locally|on my)""",
    de=r"""(nicht|nichts|keine?) (\w+ ){0,2}?(behoben|gelöst|geholfen|lösung|abhilfe|beheben|lösen)
    (half|hilft) ~nichts?""",
    ja="""未解決
    (解決|解消|回避|対処)(は|も|には)?(し(ない|なか|ません|ていな|ていませ|たい)|でき(な|ず|ませ|てい[なま])|せず|され(な|ず|ませ)|至ら)
    (解決|回避)(策|方法)[はが](な|ありま|見つか[らりっ]|不明|わか[らり]|分か[らり]); 直(らな|りません|らず)""",
    ko="미해결; 해결[이은을]? ?(하지|되지|안|못|해야|하고 싶); 해결 ?(방법|책)[을이은]? ?(없|모르|찾지)",
    zh="""(未|没有?|没能|无法|不能|尚未|待|如何|怎么)(得到|能)?(解决|解決|修复); 没有?(找到|给出)?解决(方案|方法|办法)
    有没有解决方案""",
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

# A "problem" that is a wish or an exercise.
NO_MALFUNCTION = Cues(
    en=r"""(i|we|you) (want|wanted|would like|'d like); given an?; leetcode; kata; codewars; hackerrank; codility
    (time|space) complexity; exercise; write a (function|program); your task; example \d; constraints:""",
    de="(ich|wir) (möchten?|wollten?); übung; aufgabe; gegeben",
    ja="たい[。とでの]; たかった; atcoder; 計算量; 入力例; 制約; 求め[よて]",
    ko="싶[다었은어]; 좋겠; 번거; 백준; 프로그래머스; 시간 ?복잡도; 입출력; 구하[시는여]; 주어[진졌지]",
    zh=r"想要; 希望; 给定; 题目; 时间复杂度; 示例 ?\d; 力扣",
)
