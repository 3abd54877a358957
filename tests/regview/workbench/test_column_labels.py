import pytest

from regview.workbench.column_labels import abbreviate_names, quote_name

QUESTION = "On a scale from 1 to 10, how {} are you with the {} of this course overall?"


@pytest.mark.parametrize("max_length", [20, 30, 60])
def test_label_keeps_distinguishing_words(max_length):
    word_pairs = [(feeling, topic) for feeling in ("happy", "bored") for topic in ("pace", "room")]
    words_by_name = {QUESTION.format(*words): words for words in word_pairs}
    for name, label in abbreviate_names(words_by_name, max_length).items():
        assert len(label) <= max_length
        assert all(word in label for word in words_by_name[name])


def test_labels_are_distinct_and_short_names_are_unchanged():
    names = ["age", *(f"{'x' * 50}{letter}{'x' * 50}" for letter in "abc"), "?" * 70]
    labels = abbreviate_names(names, 30)
    assert labels["age"] == "age"
    assert len(set(labels.values())) == len(names)


def test_only_sentence_like_name_is_quoted():
    assert quote_name("Ad spend") == "Ad spend"
    assert quote_name("How old?") == "“How old?”"
