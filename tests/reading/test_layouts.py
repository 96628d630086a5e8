"""Which column is which."""

import pytest

from lowfar.core.errors import InputError

TWO = [(1, 0.75), (0, -0.5)]
LABELLED = {
    "Kaldi EER input": "0.75 target\n-0.5 nontarget\n",
    "SpeechBrain scores": "a b 1 0.75\na a 0 -0.5\n",
    "wespeaker scores": "1 1 0.75 target\n1 0 -0.5 nontarget\n",
    "ASVspoof scores": "LA_E_1 - bonafide 0.75\nLA_E_2 A11 spoof -0.5\n",
    "ASVspoof 2019 scores": "LA_9 LA_E_1 - - bonafide 0.75\nLA_9 LA_E_2 - A11 spoof -0.5\n",
    "ASVspoof ASV scores": "bonafide target 0.75\nbonafide nontarget -0.5\n",
    "bob scores": "1 1 x 0.75\n1 0 x -0.5\n",
    "bob.bio scores": "bio_ref_subject_id,probe_subject_id,probe_key,probe_attack_type,score\n"
    "x,x,0,,0.75\nx,y,1,,-0.5\n",
    "bob.pad scores": "claimed_id,test_label,is_bonafide,attack_type,score\n"
    "x0,x0_1,True,,0.75\nx0,x0_2,False,print,-0.5\n",
}
KEYED = {
    "Kaldi scores": ("1 1-2 -0.5\n1 1-1 0.75\n", "1 1-1 target\n1 1-2 nontarget\n"),
    "VoxSRC scores": ("-0.5 a.wav c.wav\n0.75 a.wav b.wav\n", "1 a.wav b.wav\n0 a.wav c.wav\n"),
    "SpeechBrain scores": ("a c 0 -0.5\na b 1 0.75\n", "a b target\na c nontarget\n"),
    "NIST SRE output": (
        "modelid\tsegmentid\tside\tLLR\nm1\ts1\tb\t-0.5\nm1\ts1\ta\t0.75\n",
        "modelid\tsegmentid\tside\ttargettype\tgender\nm1\ts1\ta\ttarget\tmale\n"
        "m1\ts1\tb\tnontarget\tmale\n",
    ),
    "ASVspoof 2021 key": (
        "LA_E_2 -0.5\nLA_E_1 0.75\n",
        "LA_9 LA_E_1 alaw ita_tx bonafide bonafide notrim eval\n"
        "LA_9 LA_E_2 gsm loc_tx A08 spoof notrim progress\n",
    ),
    "ASVspoof 5 scores": (
        "spk\tfilename\tcm-score\tasv-score\tsasv-score\nS2\tE_1\t-\t-\t-0.5\nS1\tE_1\t-\t-\t0.75\n",
        "spk\tfilename\tasv-label\nS1\tE_1\ttarget\nS2\tE_1\tnontarget\n",
    ),
}


@pytest.mark.parametrize("title", LABELLED)
def test_labelled_layouts(read, pairs, title):
    assert pairs(LABELLED[title]) == TWO
    assert title in read(LABELLED[title]).inputs[0].read_as


@pytest.mark.parametrize("title", KEYED)
def test_layouts_with_a_key(read, pairs, title):
    scores, key = KEYED[title]
    assert pairs(scores, key=key) == TWO
    assert any(title in file.read_as for file in read(scores, key=key).inputs)


@pytest.mark.parametrize(
    ("scores", "key"),
    [
        ("Id,Label\n2.jpg,-0.5\n1.jpg,0.75\n", "Id,Label\n1.jpg,1\n2.jpg,0\n"),
        ("0 u2 -0.5\n1 u1 0.75\n", "1 u1 target\n0 u2 nontarget\n"),
        ("0 1 -0.5\n1 1 0.75\n", "1 1 target\n0 1 nontarget\n"),
        ("1002 -0.5\n1001 0.75\n", "1001 1\n1002 0\n"),
        ("E_2 -0.5\nE_1 0.75\n", "S1 E_1 F - - x y bonafide -\nS1 E_2 F - - x A08 spoof -\n"),
        ("path,score\nb,-0.5\na,0.75\n", "id,path,label\n1,a,1\n2,b,0\n"),
        ("u,v,score\nm,b,-0.5\nm,a,0.75\n", "v,u,label\na,m,1\nb,m,0\n"),
        ("LA_E_2 -0.5\nLA_E_1 0.75\n", "LA_E_1 - bonafide 9.5\nLA_E_2 A11 spoof 7.5\n"),
        ("clip,score\nb,-0.5\na,0.75\n", "clip,label\na,1\nb,0\n"),
    ],
)
def test_ids_are_found(pairs, scores, key):
    assert pairs(scores, key=key) == TWO


def test_headerless_columns_are_named_by_role(read):
    trials = read(LABELLED["ASVspoof 2019 scores"], by=["speaker"], where="utterance=LA_E_2")
    assert trials.columns.select("speaker", "attack").rows() == [("LA_9", "A11")]


def test_whole_number_scores(pairs):
    assert pairs("1,90\n0,20\n0,35\n") == [(1, 90), (0, 20), (0, 35)]
    assert pairs("7 1 90\n8 0 20\n", label=2, score="3") == [(1, 90), (0, 20)]


def test_one_file_per_class(pairs):
    assert pairs(positives="a.png 0.75\n", negatives="b.png 1 -0.5\n") == TWO
    assert pairs(negatives="0\n1\n1\n") == [(0, 0), (0, 1), (0, 1)]
    assert pairs(negatives="score\n0,5\n0,25\n") == [(0, 0.5), (0, 0.25)]
    assert pairs(negatives="[0.5]\n[0.25]\n") == [(0, 0.5), (0, 0.25)]
    assert pairs(negatives="[0.5, 0.25]\n") == [(0, 0.5), (0, 0.25)]
    assert pairs(positives="ws\n0.75\n", negatives=[-0.5]) == TWO


def test_labels_outside_the_known_pairs(pairs):
    assert pairs("fake 0.75\nreal -0.5\n", positive="fake") == TWO
    assert pairs("kind,score\nfake,0.75\nreal,-0.5\n", negative="Real") == TWO
    assert pairs("0,0.75\n1,-0.5\n", positive=0) == TWO


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("label,ws,spa\n1,0.5,0.5\n", {}, "could be the score: 'ws', 'spa'.*--score"),
        ("label,score,score\n1,0.5,0.7\n", {}, "could be the score"),
        ("label,truth,score\n1,1,0.5\n", {}, "could be the label: 'label', 'truth'.*--label"),
        ("id,label\n17,1\n4,0\n", {}, "which column .* is the score"),
        ("label,width\n1,512\n0,256\n", {}, "which column .* is the score"),
        ("1001 target\n1002 nontarget\n1003 target\n", {}, "column 1 .*--score"),
        ("121 121-1 target\n121 237-1 nontarget\n", {}, "column 1 .*--score"),
        ("17 40 target\n17 52 nontarget\n", {}, "--score"),
        ("1 0.5 0.7\n0 0.2 0.1\n", {}, "column 2 .*, 3 .*--score"),
        ("a stego 0.4 37\nb cover 0 12\n", {}, "column 3 .*, 4 .*--score"),
        ("label,problem,ws\n1,3,0.5\n0,7,0.2\n", {}, "could be the score"),
        ("0 u1 0.5\n1 u1 0.2\n0 u2 0.7\n1 u2 0.1\n", {}, "--label"),
        ("a b x 0.5\nb a x 0.2\n", {}, "Found no labels"),
        ("1 0 0.5\n0 0 0.2\n", {}, "--label"),
        ("a.wav b.wav 0.5\na.wav c.wav 0.2\n", {}, "Found no labels.*--key"),
        ("id,fold,score\na,1,0.5\nb,0,0.2\n", {}, "Found no labels"),
        ("id,result,score\na,stego,0.5\nb,cover,0.2\n", {}, "Found no labels"),
        ("Id,Label\n1.jpg,0.5\n2.jpg,0.2\n", {}, "Found no labels"),
        ("cover/1.png 0.5\nstego/1.png 0.7\n", {}, r"--pattern '\{label\}/\*'"),
        (
            "File name,Above stego threshold?,Fusion (mean)\nclean_1.png,true,0.3\n",
            {},
            r"own verdict.*--pattern '\{label\}_\*'",
        ),
        ("real 0.5\nfake 0.7\nreal 0.1\n", {}, "--positive"),
        ("label,score\n1,0.5\n", {"score": "ws"}, "no column 'ws' for --score.*'label', 'score'"),
        ("label,score\n1,0.5\n", {"by": [3]}, "no column 3 for --by"),
        ("label,score\n1,0.5\n", {"score": "label", "label": 1}, "both label and score"),
    ],
)
def test_refuses_to_guess(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


@pytest.mark.parametrize("content", ["0,625\n0,5\n0,25\n", "0,625\n1,5\n", "1,0.5\n0,0.25\n"])
def test_a_class_file_is_not_misread(read, content):
    with pytest.raises(InputError, match=r"decimal|several labels"):
        read(negatives=content)


def test_decisions(read, pairs):
    expected = [(1, True), (0, True), (0, False)]
    assert pairs("y_true,y_pred\n1,1\n0,1\n0,0\n") == expected
    assert pairs("label,out\nstego,true\ncover,TRUE\ncover,false\n", prediction="out") == expected
    assert pairs("label,pred\nb,b\na,B\na,a\n", positive="b") == expected
    assert pairs("label,pred\n0,0\n1,0\n1,1\n", positive=0) == expected
    assert pairs("Id,Label\na,1\nb,1\nc,0\n", key="a 1\nb 0\nc 0\n") == expected
    assert read("y_true,y_pred\n1,1\n").systems[0].is_decision
    with pytest.raises(InputError, match=r"line 3.*'0.7' is not a decision"):
        read("label,out\n1,1\n0,0.7\n", prediction="out")
    with pytest.raises(InputError, match="is not a decision"):
        read("label,pred\nspoof,1\nbonafide,0\n", positive="spoof")
