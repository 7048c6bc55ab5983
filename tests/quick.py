"""Which tests `tests/run.sh --quick` leaves out.

A test is slow if it is marked so; or takes the tiny corpus, to run a recipe of its own; or uses a
fixture that tests share, since they share one only if it is dear. The exceptions are listed here.
"""

SHARED_BUT_QUICK = {
    *("kaldi", "made_once", "tmp_path_factory", "worker_id", "testrun_uid"),
    *("bigram", "facts", "release"),
    *("tiny_corpus", "tiny_run", "tiny_egs"),  # one run of the whole recipe is worth its time
}
SLOW_FIXTURES = {"cluster", "kaldi_pybind", "triton"}


def is_slow(item):
    fixtures = item._fixtureinfo
    used = [definitions[-1] for definitions in fixtures.name2fixturedefs.values()]
    shared = {each.argname for each in used if each.scope != "function"}
    own = [fixtures, *(each for each in used if each.scope == "function")]
    return bool(
        item.get_closest_marker("slow")
        or shared - SHARED_BUT_QUICK
        or SLOW_FIXTURES.intersection(item.fixturenames)
        or any("tiny_corpus" in each.argnames for each in own)
    )


def waiting_files(items):
    """The files that need the tiny run, but for the first, which makes it while the rest work."""
    files = dict.fromkeys(item.path for item in items if "tiny_run" in item.fixturenames)
    return list(files)[1:]
