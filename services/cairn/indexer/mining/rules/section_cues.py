"""The names by which a note lays out a problem, in English, German, Japanese, Korean and Chinese."""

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
        zh="""(最终|临时|问题)?(解决|解決|处理|修复|消除)(方案|方法|办法|辦法|方式|措施|步骤|过程|思路)(如下|是)?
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
        en="""(the )?(error|bug|symptoms?|failure|incident); error (messages?|output|logs?); what went wrong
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

# Heads a list of changes, whose entries have nothing to do with one another.
CHANGES = Cues(
    en=r"change ?log; release notes; history; what's new; unreleased",
    de="änderungsprotokoll; versionshinweise",
    ja="(更新|変更)履歴; リリースノート",
    ko="변경 ?(이력|내역); 릴리[스즈] ?노트",
    zh="更新(日志|记录)",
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
