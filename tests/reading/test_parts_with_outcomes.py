import lowfar


def test_parts_with_their_own_outcome_column_are_all_read(tmp_path):
    header = "label,score,outcome\n"
    (tmp_path / "a.csv").write_text(f"{header}1,0.9,TP\n0,0.7,FP\n")
    (tmp_path / "b.csv").write_text(f"{header}1,0.6,unsure\n0,0.2,TN\n")
    assert lowfar.evaluate(tmp_path, label="label", score="score").trials == (2, 2)
