import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symlax.errors import InputError
from symlax.tables import read_table

CLEAN = "t,q,p\n0,1.5,-2\n0.25,1e-3,1234.5\n"
NUMBERS = [[0, 1.5, -2], [0.25, 1e-3, 1234.5]]
NAMES = ["t", "q", "p"]


def read(tmp_path, text, names=NAMES, **options):
    path = tmp_path / "data.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_table(path, names, **options)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", "   "),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.upper(),
        "run;t;q;p\n#1;0;1,5;-2\n# 2;0,25;0,001;1234,5\n",
        CLEAN.replace("-", "−").replace("e", "D"),
        CLEAN.replace("\n", "\n\n,,\n \n"),
        CLEAN.replace("\n", ",\n"),
        'Samples of t q p from the "first" run\n\n' + CLEAN,
        "# " + CLEAN + "# the end, at last\n",
        CLEAN.replace("-2\n", "-2,,\n"),
        CLEAN.replace("\n", ",,,,\n"),
        CLEAN.replace("p\n", "p\n# one, two, three, four, five, six\n"),
        CLEAN.replace("-2\n", "-2,,,\n").replace(",", ";"),
        '# a 5" pipe\n' + CLEAN,
        CLEAN.replace("-2\n", '-2\n# a 5" pipe\n'),
        CLEAN.replace("p\n", 'p\n## the "first", and "best" run\n'),
        (CLEAN + '# a 5" pipe').replace("\n", "\r"),
        CLEAN.replace("-2\n", '-2\n# a,"b\n').replace("\n", "\r\n"),
        CLEAN.replace("p\n", "p\ns,[m],kg·m/s^2\n"),
        CLEAN.replace("p\n", "p\ns,,1/s\n"),
        'p,note,t (s),q [m]\n-2,a,0,1.5\n1234.5,"b, c",.25,+0.001\n',
        't,q,p\n0,"1,5",-2\n"0,25","0,001","1234,5"',
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(tmp_path, text):
    assert read(tmp_path, text).numbers(NAMES).tolist() == NUMBERS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("title\n" + CLEAN + "\n1,,2\n", "row 6: the cell under 'q' is empty"),
        (CLEAN + CLEAN, "row 4: the cell under 't' holds 't'"),
        ("t (s) q p x\n1 2 3 4\n", "row 2: there are more or fewer cells"),
        (CLEAN + "#N/A,#N/A,#N/A\n", "row 4: the cell under 't'"),
        (CLEAN + "1,2\n", "row 4: the cell under 'p' is empty"),
        (CLEAN + "1,2,n/a\n", "row 4: the cell under 'p' holds 'n/a'"),
        (CLEAN + "#N/A,2,3\n", "row 4: the cell under 't' holds '#N/A'"),
        (CLEAN + "1,inf,3\n", "row 4: the cell under 'q' holds 'inf'"),
        (CLEAN + "0,5,1,5,2,5\n", "row 4: there are more cells"),
        ("t;q;p\n0,5;1.234;2\n", "row 2: '0,5' has a comma"),
        ('t,q,p\n1,"1,234",2\n', "row 2: the comma in '1,234' could mark"),
        ("t,q,pp\n1,2,3\n", "row 1: there is no column 'p'. Did you mean 'pp'"),
        ("t,q,p,q\n1,2,3,4\n", "columns 2 and 4 could both be 'q'"),
        ("t,q,p\n", "no rows"),
        ("", "no column 't'"),
        (CLEAN.replace("-2\n", "-2,,,7\n"), "row 2: there are more cells"),
        (CLEAN.replace("p\n", "p\nNaN,NA,null\n"), "row 2: the cell under 't'"),
        (CLEAN.replace("p\n", "p\ns,m,4\n"), "row 2: the cell under 't'"),
        (CLEAN + '1,"2,3\n', "row 4: a quotation mark"),
        ('t,q,p,pipe\n0,1,2,5" wide\n1,2,3,6" wide\n', "row 2: a quotation mark"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_gets_its_row_and_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_an_exact_name_wins(tmp_path):
    table = read(tmp_path, "P,p,Α,α\n1,2,3,4\n", ["p", "P", "alpha"])
    assert table.numbers(["p", "P", "alpha"]).tolist() == [[2, 1, 4]]
    with pytest.raises(InputError, match="no column 'P'"):
        read(tmp_path, "p,q\n1,2\n", ["p", "P"])


def test_labels_may_be_text(tmp_path):
    table = read(tmp_path, "t,Orbit\n1,b\n2,a\n3, b\n", ["t"], optional=["orbit"], labels=["orbit"])
    first, second, third = table.columns["orbit"]
    assert first == third != second


def test_frames_mappings_and_arrays_agree():
    array = np.array(NUMBERS)
    mapping = {"P": array[:, 2], "t": array[:, 0].tolist(), "q": array[:, 1]}
    for source in (
        array,
        NUMBERS,
        mapping,
        pl.DataFrame(mapping),
        np.rec.fromarrays(array.T, names=NAMES),
    ):
        assert read_table(source, NAMES).numbers(NAMES).tolist() == NUMBERS
    with pytest.raises(InputError, match="row 1: the cell under 'q' holds 'None'"):
        read_table(mapping | {"q": [1, None]}, NAMES)
    with pytest.raises(InputError, match="columns of 1 and of 2 rows"):
        read_table(mapping | {"q": [1]}, NAMES)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.text('tqp01.,;"# \t\r\n-e', max_size=40), st.booleans())
def test_any_text_gives_numbers_or_a_message(tmp_path_factory, text, after_header):
    try:
        table = read(tmp_path_factory.getbasetemp(), CLEAN * after_header + text)
    except InputError as error:
        assert "data.csv" in str(error)
    else:
        assert np.isfinite(table.numbers(NAMES)).all()
