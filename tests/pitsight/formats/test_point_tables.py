import pytest
from hypothesis import given
from hypothesis import strategies as st

from pitsight.errors import InputError
from pitsight.formats.clouds import read_cloud

CLEAN = [[1.5, -2.25, 3.0], [4.0, 5.5, 6.75]]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "points.csv"

    def read_text(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return read_cloud(path)

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        "1.5 -2.25 3\n4 5.5 6.75",
        "  1.5   -2.25\t3  \n\n  4   5.5\t6.75\n\n",
        "\ufeffx,y,z\r\n1.5,-2.25,3\r\n4,5.5,6.75\r\n",
        "x,y,z\r1.5,-2.25,3\r4,5.5,6.75\r",
        "1.5, -2.25, 3, 0.1\n4, 5.5, 6.75, 0.2\n",
        "X;Y;Z\n1,5;-2,25;3\n;;\n4;5,5;6,75\n",
        "1,5\t-2,25\t3\n4\t5,5\t6,75\n",
        "1,5 -2,25 3,0\n4,0 5,5 6,75\n",
        '"x","y","z"\n"1,5","-2,25","3"\n"4","5,5","6,75"\n',
        "//X Y Z Intensity\n2\n1.5 -2.25 3 9\n4 5.5 6.75 9\n",
        "# scanned on 3 4 2026\n1.5 -2.25 3\n# halfway\n4 5.5 6.75\n",
        "North pit, bench 4\n\nid,Z (m),name,Y (m),X (m)\n1,3,a,-2.25,1.5\n2,6.75,b,5.5,4\n",
        "Scan of 3 4 2026\nx y z\n1.5 -2.25 3\n4 5.5 6.75\n",
        "Scan of 3 4 2026\n1.5 -2.25 3\n4 5.5 6.75\n",
        "North pit,,\n1.5,-2.25,3\n4,5.5,6.75\n",
        "North pit scan\n1.5 -2.25 3\n4 5.5 6.75\n",
        "Point,Northing,Easting,Elevation\n7,-2.25,1.5,3\n8,5.5,4,6.75\n",
        ",x,y,z\n0,1.5,-2.25,3\n1,4,5.5,6.75\n",
        "x [m] y [m] z [m]\n1.5 -2.25 3\n4 5.5 6.75\n",
        "# Columns: x y z intensity\n1.5 -2.25 3 9\n4 5.5 6.75 9\n",
        "Pit 3 survey x y z\nx,y,z,r\n1.5,-2.25,3,9\n4,5.5,6.75,9\n",
        "X Y Z Scan angle\n1.5 -2.25 3 9\n4 5.5 6.75 9\n",
        "N E Z\n-2.25 1.5 3\n5.5 4 6.75\n",
        "x,y,z\nm,m,m\n1.5,-2.25,3\n4,5.5,6.75\n",
        "lat,lon,x,y,z\n-22,119,1.5,-2.25,3\n-22,119,4,5.5,6.75\n",
        'x,y,z,note\n1.5,-2.25,3,"big rock\n4,5.5,6.75,\n',
        ",0,1,2\n0,1.5,-2.25,3\n1,4,5.5,6.75\n",
        "0,1,2\n1.5,-2.25,3\n4,5.5,6.75\n",
        "x,y,z,\n1.5,-2.25,3,\n4,5.5,6.75,\n",
    ],
)
def test_as_people_save_them(read, text):
    assert read(text).points.tolist() == CLEAN


def test_empty_cells_and_nan_are_dropped_points(read):
    cloud = read("x,y,z\n1,,3\n1.5,-2.25,3\nnan,1,1\n#N/A,1,1\n4,5.5,6.75\n")
    assert (cloud.points.tolist(), cloud.dropped) == (CLEAN, 3)


@pytest.mark.parametrize("text", ["", "\n\n", "x,y,z\n"])
def test_no_rows(read, text):
    assert len(read(text).points) == 0


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("1 2 3\n4 5\n", "Line 2 has too few"),
        ("x,y,z\n1,2,3\n4,five,6\n", "Line 3 has 'five'"),
        ("x,y,z\n4,five,6\n1,2,3\n", "Line 2 has 'five'"),
        ("lat,lon,alt\n-22.7,119.0,540\n", "in metres"),
        ("a,b,c,d\n1,2,3,4\n", "does not name x, y and z"),
        ("Units: feet\nx,y,z\n1,2,3\n", "in metres"),
        ("//X (ft),Y (ft),Z (ft)\n1,2,3\n", "in metres"),
        ("GPS Time X Y Z Intensity\n1 2 3 4 5\n", "6 words for 5 columns"),
        ("1,2,3,4\n15.5,25.25,1", "Line 2 has too few"),
        ('x,y,z\n"512,345","7,123",3.5\n', "thousands"),
        ("x (ft),y (ft),z (ft)\n1,2,3\n", "in metres"),
        ("x,y,z\n1,5,2,5,3,5\n", "more columns than the header"),
        ("x,y,z\n1,2,3\n1,5,2,5,3,5\n", "Line 3 has 6 values"),
        ("x,y,z,x\n1,2,3,4\n", "twice"),
        ("1 9 9 9\n2 8 8 8\n5 7 7 7\n9 6 6 6\n", "counts the rows"),
        ("Dear reader,\nthis is a letter.\n", "No line holds three numbers"),
    ],
)
def test_what_is_ambiguous_or_broken_names_its_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_utf16_is_named(read):
    with pytest.raises(InputError, match="not UTF-8"):
        read("1\t2\t3\n", "utf-16")


@given(
    rows=st.lists(st.lists(st.floats(1, 1e7), min_size=3, max_size=3), min_size=1, max_size=6),
    style=st.sampled_from(
        [(",", "."), (", ", "."), (";", "."), (";", ","), ("\t", ","), (" ", "."), (" ", ",")]
    ),
    order=st.permutations(range(3)),
)
def test_any_numbers_separator_and_column_order(read, rows, style, order):
    lines = [style[0].join(str(row[axis]).replace(".", style[1]) for axis in order) for row in ["XYZ", *rows]]
    assert read("\n".join(lines)).points.tolist() == rows
