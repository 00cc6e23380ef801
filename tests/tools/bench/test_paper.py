from latticeseg_tools.bench import Setup, classes, paper


def test_wins_and_ranks_by_hand():
    trials = [
        {method: {"pm": pm} for method, pm in zip(paper.METHODS, row, strict=True)}
        for row in ([0.3, 0.2, 0.4, 0.1], [0.2, 0.2, 0.1, 0.3])
    ]
    report = paper.summarize(trials, [True, False])
    assert report["wins_over_csnn"] == {"boundary": 1, "multiscan": 1, "mrf": 1}
    assert report["rank_sums"] == {"csnn": 3.5, "boundary": 2.5, "multiscan": 3, "mrf": 3}
    assert report["where_the_start_found_every_class"] == {
        "images": 1,
        "boundary": 1,
        "multiscan": 0,
        "mrf": 1,
    }


def test_the_quick_experiment_ranks_every_image_and_draws_its_plots(tmp_path):
    report = paper.run(Setup(quick=True, plots=tmp_path, jobs=1))
    assert sum(report["rank_sums"].values()) == report["images"] * (0 + 1 + 2 + 3)
    assert {path.name for path in tmp_path.iterdir()} == {"paper-scores.png", "paper-energy.png"}


def test_the_quick_class_count_misses_nothing():
    assert classes.run(Setup(quick=True, jobs=1)) == {"images": 4, "share_correct": 1, "misses": []}
