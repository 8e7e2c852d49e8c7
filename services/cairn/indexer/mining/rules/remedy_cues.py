"""The wording by which a note tells of a remedy, in English, German, Japanese, Korean and Chinese."""

from cairn.indexer.mining.rules.matching import Cues

# Says that this did put it right.
CURED = Cues(
    en=r"""(the|my|our) (\w+ )?(fix|solution|work-?around|remedy|cure) (\w+ ){0,3}?was
    (the|my|our) (\w+ )?(fix|work-?around) (\w+ ){0,3}?is; (fixed|solved|resolved|cured); worked around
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
    (finally|eventually|then) worked; (was|were) (then|finally) able to; (this|that) solution; seem(s|ed) to (help|work)
    to (overcome|get past|get rid of|prevent) (it|this|that); the (secret|answer) was; did what i (wanted|needed)
    had the desired effect; to address (it|this)""",
    de=r"(die|eine|als|meine|zur) (\w+ )?lösung; beheben; behebt; (zu|sich) lösen; löst; hilft; umgehen",
    ja="""解決(して|します|でき|す[るれ]|です|策|方法|法); 解消(し|され|でき); 回避(でき|します|策|する)
    [直治](ります|る。); 対処(法|方法|します|でき); 修正し(た|ました); エラーに(なりません|ならな)""",
    ko=r"""해결(된다|됩니다|할 수|하려면|하기 위|하는 방법|이 [되된]| ?방법| ?방안|책|한다|해 ?[주줬보]|\W*$); 우회
    고칠 수; 정상(적으로)? ?(동작|작동|실행)(한다|합니다|된다|됩니다); 수정(했|하였)""",
    zh="""解决(方法|办法|方案|方式|的办法|的方法|这个问题|此问题|该问题|[。！：]|$); (即可|可以|就能)(解决|修复)
    解決辦法; (修复|解决)(此|该|这个)问题; 就(可以|行|ok)了; 搞定""",
)

# Names the remedy as that of the trouble just told.
ANSWERS = Cues(
    en=r"""(fix(e[sd])?|solve[sd]?|resolve[sd]?|work(s|ed)? around|get around) (it|this|that); fixed by; work-?arounds?
    (fix(e[sd])?|solve[sd]?|resolve[sd]?) (the|my) (\w+ )?(problem|issue|error|bug); the (\w+ )?fix; worked instead
    the solution (\w+ ){0,3}?(is|was); (went|goes) away; started working""",
    de="behoben; gelöst; abhilfe; geholfen; half; die lösung",
    ja="(解決|解消|回避)(し|でき|され)(た|ま); [直治](った|りま); 出なくな; 対処し",
    ko="해결(했|하였|됐|되었|됨|함|된다|됩니다); 고쳤",
    zh="问题(得以|就)?解决; 恢复正常; 就(好|正常)了; (即可|可以)解决; 解决(方法|办法)",
)

# Says that something was or can be done. It is a remedy only soon after a mishap.
STEP = Cues(
    en=r"""instead; turn(s|ed) out; (ended|end) up; (had|have|need|needs|needed) to; (is|was|are) (required|needed)
    by \w+ing; (this|that|which|it) works; eventually; the (trick|key|answer) (is|was); figured (it |this )?out; until i
    (i|we) (\w+ )?(added|changed|switched|set|removed|deleted|upgraded|downgraded|pinned|replaced|installed|used|moved)
    (i|we) (\w+ )?(restarted|increased|raised|disabled|enabled|rewrote|edited|updated|reverted|cleared); you can
    make sure; be sure; (i|we) now; (i|we) ran (this|these|the following); to avoid (it|this|that); wound up; managed to
    you('ll| will)? (\w+ )?(need|have|must|should); (i|we) (\w+ )?(found|recommend); try; the (right|correct) way
    here's (how|the|what); so (i|we) \w+ed; (and|then|now) (\w+ ){0,2}?(worked|works|succeeded)
    worked (fine|great|perfectly)
    (so|then|just|simply) (run|use|set|add|remove|delete|install|pass|change|upgrade|restart|disable|enable)
    needs an?""",
    de=r"""stattdessen; muss(te)?; müssen; einfach; genügt; reicht; indem; danach; anschließend; nachdem; deshalb; daher
    (gelöscht|geändert|gesetzt|installiert|angepasst|entfernt|erhöht|deaktiviert|umgestellt|ersetzt)""",
    ja="""(れば|たら|すると|で)、?(ok|よい|良い|いい|大丈夫); 必要があ; ことで; したがって; ように(し[たま]|する)
    ことにし(た|ま); 代わりに; これで
    (追加|変更|削除|設定|指定|インストール|更新|再起動|追記|修正)(し[たま]|する|して|すれ); ましょう; 結論; 正解; おくと
    したら; そこで; ダウングレード; 対[処応](し|する); 回避""",
    ko="""[하주]면 ?(된다|됩니다|됨|된|끝); 해 ?[줘주]야; 해야 ?(한다|합니다|함); 대신; 결국; 알고 ?보니
    (추가|변경|삭제|설정|설치|수정|제거|재시작|업데이트)(했|하였|해 ?[주줬준]|하니|한다|하면|하여); 바[꿔꾸꿨]""",
    zh="""即可; 就可以; 需要; 改[成为用]; 换[成用]; 加上; 添加; 删[除掉]; 修改; 重启; 重新; 升级; 降级; 最[终后]发现
    原来是; 于是; 记得; (运行|执行)(以下|如下|下面)""",
)

# Makes a step the outcome of what came before.
UPSHOT = Cues(
    en=r"""instead; turn(s|ed) out; (ended|wound) up; had to; so (i|we|you|\w+ it); eventually; finally; until; worked
    the (trick|key|answer); because; need(s|ed)? to be""",
    de="stattdessen; musste; deshalb; daher; also",
    ja="ので; ため; そこで; したがって; ことで; ところ; たら; 代わりに",
    ko="그래서; 결국; 대신; 더니; 하니; 때문; 므로",
    zh="所以; 于是; 因此; 即可; 就可以; 最[终后]; 原来",
)

# Names what the trouble came for want of.
LACKING = Cues(
    en=r"without (it|this|that|these|the|§); before (i|we) \w+ed; until (i|we) \w+",
    ja="これ(がない|をしない|をやらない)と",
)

# In a title, promises a remedy.
FIXING = CURE | Cues(
    en=r"fix\w*; solv\w+; avoiding; debugging", ja="対応; 対策; 原因", ko="해결; 원인", zh="解决; 排查"
)

# Opens an instruction.
ORDER = Cues(
    en="""run; re-?run; use; set; unset; add; remove; delete; install; reinstall; upgrade; downgrade; update; restart
    pass; check; ensure; make sure; try; increase; raise; lower; clear; change; switch; disable; enable; pin; replace
    wait; kill; stop; export; rebuild; retry; verify; put; move; rename; call; wrap; open; edit; go to; close; just
    always; never; pinned; added; raised; adding; setting; switching; removing; upgrading; downgrading; changing
    passing; pinning; restarting; disabling; deleting; clearing; raising; increasing; switched; removed; upgraded
    downgraded; changed; restarted; increased""",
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
