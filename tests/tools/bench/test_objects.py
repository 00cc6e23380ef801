def test_the_peers_find_the_same_objects(cli):
    figures = cli("bench", "objects", "--quick", "--json").report["objects"]
    races = [race for name, both in figures.items() if name != "size" for race in both.values()]
    assert len(races) == 12 and all(race["areas_agree"] for race in races)
    assert figures["checkerboard"]["connectivity_4"]["objects"] == 256 * 256
