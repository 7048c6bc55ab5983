"""The names that transcribers give to sounds."""

import re

_ENGLISH_VERBS = """
    applaud bang bark beep breath burp buzz cheer chim chirp chuckl clap clatter click cough creak
    cri cry exhal gasp giggl groan growl grunt hiccup honk hum inhal knock laugh moan mumbl murmur
    mutter pant ring rumbl rustl scoff scream shout sigh sing slam sneez sniff sniffl snor snort
    sob stammer stutter thud wail whimper whisper whistl yawn yell
"""
_NOUNS = """
    applause chatter crosstalk footsteps gunshots? inaudible indistinct laughter music noises? pause
    silence sirens? sounds? static throat thunder unclear unintelligible
    lacht lachen gelächter applaus beifall musik hustet seufzt räuspern unverständlich
    rires? rit applaudissements musique soupire? toux   risas? ríe aplausos música suspir[ao]
    risate? applausi musica   risos?   gelach muziek   skratt latter musikk?
    śmiech oklaski muzyka   смех сме[её]тся аплодисменты музыка кашель неразборчиво
    gülüşmeler alkışlar müzik   ضحك تصفيق موسيقى   צחוק מוזיקה
    笑[声聲い]? 掌[声聲] 鼓掌 拍手 音[乐樂楽] 咳嗽?   웃음 박수 음악 기침 한숨
"""
# Who or what makes the sound, and how.
_COMPANIONS = r"""
    a an the and of in all both he she they man woman baby child children audience crowd people
    door phone telephone bell doorbell dogs? birds? car horn engine alarm wind lips? his her
    clears? clearing plays? playing continues stops fades background distant loud soft light long
    short deep heavy nervous upbeat dramatic gentle tense \w{3,}ly
"""
_SOUND = re.compile(
    rf"(?:{'|'.join(_ENGLISH_VERBS.split())})(?:e|e?s|[bmpd]?(?:ed|ing))?|{'|'.join(_NOUNS.split())}"
)
_COMPANION = re.compile("|".join(_COMPANIONS.split()))


def names_sound(text: str) -> bool:
    """Whether it is wholly a sound's name, as `door slams` is and `I love music` is not."""
    words = re.findall(r"\w+", text.lower())
    others = [word for word in words if not _SOUND.fullmatch(word)]
    return len(others) < len(words) and all(map(_COMPANION.fullmatch, others))
