"""The words that tell a claim from a supposition, a definition or an equation being solved."""

import re


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE)


_CONSEQUENCE = (
    r"then|so|hence|thus|therefore|gives?|giving|yields?|yielding|implies|follows|have|get|obtain|find|see"
)
CONSEQUENCE = re.compile(rf"\b(?:{_CONSEQUENCE})\b(?! that §\d+ (?:is|holds))|[⇒⇔]", re.IGNORECASE)
# A clause that only qualifies the statement before it.
QUALIFIES = _words(
    r"where|with|for|if|when|whenever|provided|assuming|as long as|on|subject to|given|as|here"
)
DEFINES = _words(
    r"let|letting|define[sd]?|defining|definition|denote[sd]?|denoting|write|writing|put|putting|set|take"
    r"|taking|call(?:ed)?"
    r"|consider|where|introduc\w+|propose\w*|use|using|choose|substitut\w+|instead|another|alternative\w*"
    r"|now|new"
)
ASSUMES = _words(
    r"let|suppos\w+|assum\w+|given that|such that|subject to|satisf\w+|with|where|fix|constrain\w*"
    r"|restrict\w*|throughout"
)
SUPPOSES = _words(
    r"if|when|whenever|unless|suppos\w+|assum\w+|provided|such that|subject to|satisf\w+|needs?|needed"
    r"|requir\w+|wants?"
    r"|must|should|would|whether|impos\w+|condition|constraint|hypothes\w+|forc\w+|ensur\w+|demand\w*"
    r"|in order|until"
    r"|goal|aim|hop(?:e|es|ing)|ideally|desir\w+|had (?:it|we)"
    r"|so that|let|equat\w+|match\w*|solv\w+|set|setting|means"
)
OPTIMUM = re.compile(
    r"(?i)\b(?:(?:min|max)imi[sz](?:er|ed|ing)|optim\w+|best|vertex)\b(?!.*\b(?:value of the|gives? the)\b)"
    r"|\b(?:minimum|maximum|smallest|largest|least)(?: \w+){0,2} (?:at|when|for)\s*$"
)
CHOOSES = _words(r"choos\w+|chosen|choice|pick\w*|find|select\w*|determin\w+|adjust\w*|tun\w+|seek|solv\w+")
SOLVES = _words(
    r"solv\w+|solution to|equat\w+|match\w*|set|setting|rearrang\w+|satisf\w+|stationary|critical"
    r"|vanish\w*|roots?"
    r"|to zero|condition|constraint|cross\w*|ties?|break[- ]even|cross-multipl\w+|equivalent\w*|is where"
    r"|occurs?|obeys?|meets?|intersect\w*|fixed points?|coincide\w*"
)
RESTRICTED_AFTER = re.compile(
    r"^\W*(?:⇔|(?!(?:which|and|so) (?!holds|is true|happens|only))(?:\w+ ){0,2}(?:iff|if|when"
    r"|only(?! (?:remains|the|one|a)\b)|unless|requires|forces|at|under(?! (?:either|both|any|all|every|this"
    r"|the model)))\b)"
)
# The author does not assert it, or asserts it only roughly or in a case that is put in words.
DISOWNS = _words(
    r"wrong\w*|incorrect\w*|mistake\w*|erroneous\w*|tempt\w+|naively|false(?! (?:pos|neg|disc|alarm))"
    r"|falsely|fallacy|misconception"
    r"|contradict\w+|impossible|absurd|nonsense|(?:many|some|several) of you (?:\w+ )?(?:wrote|said|claimed"
    r"|put)"
    r"|(?:common|typical|frequent|classic) (?:error|slip|trap)s?|deduct\w*|(?:no|partial) (?:credit|marks?)"
    r"|(?:points?|marks?) off|(?:i|you|we|they|who)(?: had)? forgot\w*|forgetting|first (?:got|wrote|attempt"
    r"|try)"
    r"|pitfall|typo|flaw\w*|(?:not|n't) (?:true|hold|the case|correct|right|valid|so)|might (?:think|guess"
    r"|expect|hope)"
    r"|(?:students?|candidates?|people|beginners|many|some|others|they)(?: (?!of|can|could)\w+){0,2}"
    r" (?:claims?|writes?|wrote|argues?|says?|said|thinks?|believes?|guess|answer(?:ed)?)|you (?:wrote|said"
    r"|claimed)"
    r"|intuition (?:suggests|says)|my (?:attempt|guess)|bad(?=:)|for +§ +read|replace +§ +(?:by|with)"
    r"|(?<!we )(?<!i )(?<!theorem )(?<!lemma )(?:claims|claimed|argues|insists|believes|thinks|reckons) that"
    r"|disprove|(?:find|spot) the (?:error|slip)"
)
CORRECTS = _words(
    r"(?<!not )(?:the )?(?:correct|right|true) (?:answer|statement|formula|value|version|result|one"
    r"|calculation)"
    r"|should (?:read|be|have been)|in fact|actually|in truth|what is true|correctly|correction"
)
DENIES = re.compile(
    r"(?i)(?:\b(?:not|never|cannot|nor)\b|n't\b)(?! (?:surprising|hard|difficult|only|forget|too))"
    r"(?:(?: \w+){0,4}[^\w:;]*|(?: \w+){0,2} (?:write|say|claim|conclude|assume|have|that):\W*)$"
    r"|\b(?:rather than|instead of|as if|pretend\w*)\b[^,;]*$"
)
# Phrases that hold a word of `SUPPOSES`, and yet lead to a claim.
LEADS_TO_A_CLAIM = _words(
    r"(?:needs?|wants?|must|should)(?: to)? (?:show|prove|find|compute|calculate|verify|check|evaluate|get"
    r"|read"
    r"|obtain|see|know|recall|be (?:clear|familiar))|(?:needs?|needed|wants?|required?) (?:is|are)"
    r"|needs? (?:the|its|a|two|both)(?: \w+){1,4}(?= ?[,:])|if (?:we|you|one)|let us|let's|(?:this|that"
    r"|which) means"
    r"|to match (?:the )?moments"
)
RETRACTS = re.compile(
    r"(?i)\W*(?:but |however,? |unfortunately,? )?(?:(?:this|that|it|the above|which)\b.{0,30}\b(?:wrong"
    r"|false|incorrect|mistake|not (?:true|correct|right|valid))|the (?:error|mistake|flaw) (?:is|lies)"
    r"|(?:show|explain) \w+ (?:this|that|it|he|she) is (?:not|wrong|false)|wrong|no[!,]|nope|not so|wh(?:ere"
    r"|at)\b.{0,30}\b(?:wrong|mistake|error)\b.{0,20}\?)"
)
# It takes back the statement before it, unless it answers a question.
SAYS_NO = re.compile(r"(?i)\W*(?:it|this|that|they) (?:is|are|does|do|was)(?: not|n['’]t)\W*$")
ROUGHLY = _words(
    r"approx\w*|asymptotically|roughly|large(?:[- ]samples?| §\d+| n)|is large|first[- ]order|leading"
    r"|neglect\w*|heuristic\w*|taylor|in the limit|small §\d+|eventually|practical\w*|rule of thumb"
    r"|(?:second|third|fourth|higher)[- ]order(?! (?:cond|stat|der))|is (?:very )?(?:small|tiny)"
    r"|negligibl\w+|essentially|effectively|virtually|nearly|almost(?! (?:sure|every|all|cert))|more or less"
    r"|lineari[sz]\w+|(?:1st|2nd|3rd|\dth)[- ]order(?! stat)|(?:to|of) order (?:§\d+|\w+)(?<!stat)"
    r"|(?:smaller|lower[- ]order) terms|near (?:zero|0)|stirling\S*|give or take"
    r"|higher (?:powers|terms)|(?:quadratic|cubic|quartic|small) (?:error|remainder)|(?:correct|accurate) to"
    r"|(?:keep|retain)\w* (?:only |just )?(?:the )?(?:first )?\w+ terms?|for small"
)
# A premise that makes a letter extreme. What is drawn from it, even in the next sentence, may be rough.
EXTREME = _words(
    r"(?:(?<=§)\d+|size|sample|probability|chance|rate|population) (?:is|are|be|being|gets?|becomes?)"
    r" (?:(?:so|very|quite|really|rather|fairly|extremely|sufficiently|assumed|typically|usually) )*"
    r"(?:small|tiny|large|huge|big|enormous|negligible|close to|near"
    r"|(?:much|far) (?:small|less|larg|great|bigg)\w*)"
    r"|(?:is|are) (?:very |so )?rare|rare (?:events?|diseases?)"
)
_TO_AN_ORDER = r"to (?:\w+[- ]order|order)|(?:an?|only|good|close|rough|crude) approximat\w+"
# The sentence before a formula, or the remark after it, may say that it is rough.
WORKS_ROUGHLY = _words(rf"(?:work|expand|calculat|comput|keep)\w*(?: \w+){{0,3}} (?:{_TO_AN_ORDER})")
WAS_ROUGH = re.compile(
    rf"(?i)\W*(?:and |but )?(?:this|that|which|it) (?:is|holds)(?: \w+){{0,3}} (?:{_TO_AN_ORDER})\b"
)
# It names a quantity, whose formula may then be worked out exactly.
APPROXIMATE_MOMENT = _words(r"approximate (?=variance|mean|bias|standard)")
DROPS_TERMS = _words(
    r"ignor\w+|up to (?:an? |the )?(?:\w+ )?(?:constants?|terms?|factors?)|dropp\w+|omitt\w+|discard\w+"
    r"|apart from"
)
# These make a moment or a law approximate, but leave algebra exact.
IN_THE_LIMIT = _words(
    r"asymptotic|clt|central limit|delta method|simulat\w+|monte carlo|bootstrap\w*|estimated"
)
IN_A_CASE = re.compile(
    r"\b(?:if|when|under|at the(?! (?:first|last|end|start|same|rate|cost))"
    r"|in the case|in (?:that|this|which) case|special case|for (?:an? |any )?"
    r"(?:unbiased|symmetric))\b"
    r"(?![^,§]{0,40}§)(?! we\b| you\b| one\b| (?:this|the|our) (?:model|integral|square|sum|end)"
    r"| either| both"
    r"| independence| regularity| linear| add| multipl)",
    re.IGNORECASE,
)
# Words that change the model or an estimator with no formula to say how: for a statement, for the rest of
# the paragraph, and until the next model.
CHANGES = _words(
    r"doubl(?:e|es|ed|ing)(?! (?:sum|int|exp))|halv\w+|tripl\w+|quadrupl\w+|(?:twice|half|times) as many"
    r"|worst|best case|at best|fair|diagonal|averaging over|marginal\w*|(?:un)?conditionally|formally"
    r"|would|tables?|(?:poisson|normal) limit|in units of|bessel\S*|dividing by|the (?:latter|former)"
)
# A phrase that opens a sentence, and the words in it that only say how a result was found.
SETTING = re.compile(
    r"(?i)\W*(?:(?:and|but|so|then|now)\b\W*)?(?:with|without|under|for|in|at|using|after|given|over|per"
    r"|among)"
    r"\b((?:[^,:§]|§\d+)*?)(?:[,:]|\b(?:we|this|it|one)\b)"
)
_OF_METHOD = """
a an the this that these our its some little bit of and or to by all any each every both same above earlier
algebra work calculus calculation integration parts substitution simplification simplifying linearity
independence symmetry identity formula definition result results lemma theorem equation hint fact general
particular summary short other words turn addition way example instance model notation mean means variance
variances bias moment moments first second expectation mse error squared sum total average estimator mle add
maximum minimum part marks points pts real completeness reference
"""
WORDS_OF_METHOD = frozenset(_OF_METHOD.split())
DRIFTS = _words(
    r"what (?:if|happens)|only (?:keep|count)\w*|(?:could|can|might|may) (?:also|instead) use"
    r"|(?:multiply|divide|rescale|scale|correct|adjust|shrink|replace) (?:it|this|them|the estimat\w+)"
    r"|(?:in|with) (?:their|that|the other) (?:notation|convention)|no longer (?:indep|iid|ident|normal)\w*"
    r"|take the (?:mean|variance) to be|(?:if|under) the null|had (?:we|it)|(?:it|they) were"
    r"|(?:drop|relax)\w* (?:the )?(?:normality|independence|assumption)"
)
SPECIALISES = _words(
    r"without (?:any )?loss of generality|wlog|(?:may|can|might) (?:as well )?(?:take|assume)"
)
OTHER_PRIOR = _words(
    r"jeffreys|(?:flat|vague|improper|(?:non-?|un)informative|different|another|other|new) prior"
)
# Words that give a letter a small value.
COUNTS = re.compile(
    r"(?i)\b(?:single|two|three|four|(?:is|be|are|mean|equals?) zero|zero[- ]mean|unit|null|vanish\w+)\b"
    r"(?! (?:sides?|terms?|steps?|parts?|ways?|estimators?|moments?|decimals?|times))|\b[a-z] ?= ?\d|; \d+ ;"
)
QUIZZES = _words(r"which of (?:these|the following)|true or false|multiple[- ]choice|decide (?:if|whether)")
IDENTITY = re.compile(
    r"\b(?:identity|expand\w*|simplif\w+|factor\w*|algebra\w*|rewrit\w+|complet\w+ the square|not(?:e|ing"
    r"|ice) that)\b"
    r"|\b(?:is|are|equals|becomes|be|is therefore|is then|is thus|to|variance|bias|mean|error|risk)\W*$",
    re.IGNORECASE,
)
CONVERGES = _words(r"converg\w+|probability|limit\w*|consisten\w+|large numbers|w?lln|tends?|grows|as")
NEW_PART = re.compile(
    r"\s*(?:(?:Worked |Practice )?(?:Example|Exercise|Problem|Question|Task|Exm|Exr|Prob|Ex)s?\b|Q\d"
    r"|\d+[.)](?:\s|$))",
    re.IGNORECASE,
)
THROUGHOUT = _words(
    r"throughout|in what follows|(?:in|for) (?:all|each|every)(?: of)? (?:these|the following|(?:the )?"
    r"(?:problems?|questions?|exercises?|parts?))"
)
# What may stand between a chain and a display that goes on with it.
CONTINUES = re.compile(
    r"(?i)(?:(?:and|so|then|now|which|this|is|in|out|finally|hence|thus|therefore|by independence"
    r"|by linearity"
    r"|plugging|substituting|simplifying|expanding|collecting terms)\b[ ,]*)*"
)
GOES_ON = _words(r"continu\w+|same (?:model|setting|setup|sample|data)|as (?:above|before)|cont'd")

_RESTRICTED = (
    r"symmetr(?:ic|ically)|indicators?|binary|coin|dice|die|non\W?(?:negative|positive)|bounded"
    r"|(?:posi|nega)tive(?:-valued| random| variable)|values in|integer[- ]valued|discrete|counts?"
    r"|zero-one|two values|unimodal|supported|skew\w*|kurtosis|(?:never|cannot be) negative"
)
# As in "It lies between 0 and 1", just after a variable is introduced.
SAYS_MORE = re.compile(r"(?i)(?:^\W*|\b(?:that|also|assume|suppose) )(?:it|its|they|their|each|all)\b")
# Words that introduce a variable and say nothing of its law, beyond its moments.
_OF_ANY_LAW = """
let suppose assume consider take given denote denotes by for if that we now here throughout be is are has have
having a an the any some all each every both two and with of from as its their they it which where also
random variable variables rv rvs sample samples size iid independent independently identically distributed
uncorrelated mutually pairwise draws drawn copies sequence observations measurements data real valued common
same arbitrary unknown known finite population distribution law mean means expectation expected value variance
variances standard deviation sd covariance correlation second fourth central moment moments zero one unit
respectively estimator estimators unbiased parameter observe denoted since because recall note again these
them say theorem lemma proposition proof claim solution exercise problem example question
"""
WORDS_OF_ANY_LAW = frozenset(_OF_ANY_LAW.split())
# What a part has spoken of, which bears on how its formulas are read.
TOPICS = {
    "independence": _words(r"independen\w+|iid|indep|random samples?|uncorrelated"),
    "independence between": _words(
        r"independen\w+(?!,? (?:and )?identically)|indep|uncorrelated|unrelated|separate"
    ),
    "no replacement": _words(r"without replac\w+"),
    "sampling": _words(r"random samples?|sample of size|sample mean|copies"),
    "dependence": _words(
        r"dependent|not (?:necessarily )?independent|correlated|correlation|autocorrel\w+|bivariate"
        r"|multivariate|jointly"
        r"|exchangeable|time series|paired|without replacement|markov chain|autoregress\w+|clustered"
        r"|stationary (?:\S+ )?(?:series|process|sequence)|[AM][RA](?=\()|random walk"
    ),
    "restricted values": _words(_RESTRICTED),
    "special law": _words(
        rf"{_RESTRICTED}|unbiased|centred|centered|mean zero|zero[- ]mean|standardi[sz]ed|unit variance"
        r"|identically|same (?:mean|variance|distribution|law)|equal variances?|constant"
    ),
    "altered law": _words(
        r"truncat\w+|censor\w+|shifted|mixture|inflated|misspecif\w+|contaminat\w+|missing|length-biased|"
        r"(?:over|under)-?dispers\w+|quasi|in reality|violat\w+|heteroscedastic|heteroskedastic"
        r"|only (?:see|observe|record|know)s?|jackknife|leave-one-out"
        r"|grouped|binned|rounded to the nearest|except (?:that|for)"
        r"|(?:sort|order|rank) them|relabel\w*|reorder\w*|ordering from|(?:decreasing|descending) order"
    ),
    "special data": _words(
        r"cent(?:red|ered|ring|ering)(?! (?:on|at|about))|standardi[sz]\w+|normali[sz]ed|balanced|ortho"
        r"(?:gonal|normal)\w*|zeros and ones|binary|dummy"
        r"|(?:sums?|adds?)(?: up)? to|without loss|wlog|equal (?:\w+ )?(?:sizes|weights|variances)"
        r"|equally spaced|idempotent|normal equations"
    ),
    "percent": re.compile(r"%|\bper ?cent"),
    "matrices": _words(r"matri(?:x|ces)"),
    "likelihood": _words(r"likelihood|mles?|score"),
    "information": _words(r"information|fisher|cram[eé]r|crlb"),
    "squared loss": _words(r"(?:squared?[- ]error|quadratic|squared) loss"),
    "large samples": _words(r"asymptotic\w*|large[- ]samples?|delta method"),
    "posterior": _words(r"posterior|updat\w+"),
    "estimation": _words(r"estimat\w+"),
    "sample variance": _words(r"sample (?:variance|standard deviation)"),
    "digamma": _words(r"digamma|trigamma"),
    "normal density": _words(r"standard normal"),
    "numbers": re.compile(
        r"(?<![§\d.\w])(?<!Example )(?<!Exercise )(?<!Problem )(?<!Chapter )(?<!Section )(?:\d*\.\d|[2-9]"
        r"|\d\d)"
    ),
}


def clause(before: str) -> str:
    """The words that govern a statement: those since the last "then", "so" or the like."""
    start = 0
    for match in CONSEQUENCE.finditer(before):
        if not before[match.start() :].lower().startswith("so that"):
            start = match.end()
    words = before[start:]
    # In "If §0, §1" the comma does the work of "then".
    return (
        ""
        if re.search(r"(?i)\b(if|when|for|with|since|under|given|setting|using)\b.*§\d+[^§]*,\s*$", words)
        else words
    )
