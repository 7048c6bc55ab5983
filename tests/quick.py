"""Which tests `tests/run.sh --quick` leaves out.

A test is slow if it is marked so, or uses a fixture that tests share, since they share one only if
it is dear. The exceptions are listed here.
"""

SHARED_BUT_QUICK = {
    *("kaldi", "made_once", "tmp_path_factory", "worker_id", "testrun_uid"),
    *("bigram", "release"),
}
SLOW_FIXTURES = {"cluster", "kaldi_pybind", "triton"}


def is_slow(item):
    fixtures = item._fixtureinfo
    used = [definitions[-1] for definitions in fixtures.name2fixturedefs.values()]
    shared = {each.argname for each in used if each.scope != "function"}
    return bool(
        item.get_closest_marker("slow")
        or shared - SHARED_BUT_QUICK
        or SLOW_FIXTURES.intersection(item.fixturenames)
    )
