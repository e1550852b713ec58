import pytest


def test_counts_by_name(cli):
    run = cli("leaderboard", "a=440/500", "b=450/500", "c=480/500", "--baseline", "a")
    assert run.out.startswith("Against a: 1 better, 1 inconclusive.")
    found = cli("leaderboard", "440/500", "480/500", "mean=0.5,sd=0.5,n=50", "--json").json
    assert found["best_set"] == ["480/500"]


def test_files_folders_and_columns(cli, tmp_path):
    (folder := tmp_path / "runs").mkdir()
    right = {"a": 10, "b": 28, "c": 29}
    for name, k in right.items():
        rows = "".join(f"q{i},{int(i < k)}\n" for i in range(30))
        (folder / f"{name}.csv").write_text("id,correct\n" + rows)
    rows = "".join(f"q{i},{','.join(str(int(i < k)) for k in right.values())}\n" for i in range(30))
    (wide := tmp_path / "wide.csv").write_text("id,a,b,c\n" + rows)
    files = sorted(folder.iterdir())
    renamed = [f"{file.stem}={file}" for file in files]
    for words in ([folder], files, renamed, [wide], ["--data", wide], [*right, "--data", wide]):
        assert cli("leaderboard", *words, "--json").json["best_set"] == ["c", "b"]
    assert cli("leaderboard", wide, "--pair", "a", "c").out.startswith("Better: c")
    files[0].write_text("id,correct\nq0,1\nq1,0\n")
    run = cli("leaderboard", folder)
    assert (run.status, "--missing" in run.err) == (2, True)


@pytest.mark.parametrize("words", [[], ["1/2"], ["1/2", "1/2"], ["1/2", "2/3", "--baseline", "x"]])
def test_bad_usage(cli, words):
    assert cli("leaderboard", *words).status == 2


def test_swebench(cli, real):
    found = cli("leaderboard", real / "swebench" / "verified.csv", "--json").json
    assert [row["estimate"]["value"] for row in found["rows"][:2]] == [0.744, 0.742]
    assert (len(found["rows"]), len(found["best_set"])) == (24, 3)
    assert found["rows"][-1]["rank_low"] == 24
    assert found["winner"]["value"] < 0.744


@pytest.mark.parametrize(("file", "shape"), [("humaneval+", (49, 164)), ("lcb_codegen", (58, 400))])
def test_eval_arena(cli, real, file, shape):
    rows = cli("leaderboard", real / "eval-arena" / f"{file}.jsonl", "--json").json["rows"]
    assert (len(rows), rows[0]["estimate"]["n"]) == shape
    assert rows[0]["rank_high"] < rows[-1]["rank_low"]


def test_blimp(cli, real):
    names = "phonemetransformers/GPT2-85M-BPE-TXT", "babylm/babyllama-100m-2024"
    pair = cli("leaderboard", real / "lmeval-blimp", "--pair", *names, "--json").json
    assert [pair[side]["value"] for side in ("old", "new")] == pytest.approx([0.79, 0.792])
    differing = [task["name"] for task in pair["tasks"] if task["verdict"] != "inconclusive"]
    assert differing == ["blimp_irregular_past_participle_verbs"]


def test_saved_search(cli, real):
    found = cli("leaderboard", real / "sklearn-cv" / "icassp2019" / "cv_results.csv", "--json").json
    assert (len(found["rows"]), found["design"]["unit"]) == (9, "fold")
    assert "corrected t" in found["method"]
