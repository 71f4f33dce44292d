import pytest


@pytest.fixture
def frames(tmp_path):
    """Made-up frames, laid out as PropBank's are. Neither file is well-formed."""
    folder = tmp_path / "propbank"
    (folder / "frames").mkdir(parents=True)
    (folder / "frames" / "go.xml").write_text(
        '<frameset><roleset name="a > b" id="go_on.15">'
        '<role descr="thing -> going &amp; on" n="1"/>'
        '<role n="m" descr="when"/><rolelink n="7"/><!-- <role n="5"/> --><example>a < b</text>'
        "<roleset id='go_on.25'><role\nn='0' descr='goer'/><role n='1' descr='way'/>"
    )
    (folder / "AMR-UMR-91-rolesets.xml").write_bytes(
        b'<roleset id="be-at.91">\xff<role descr="place" n="2" />'
    )
    return folder
