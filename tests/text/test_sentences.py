import pytest

from tests.text.reading import as_read, sentences

# A `|` marks where the right cut falls.
CASES = [
    "Dr. Lee left. |“Why?” she asked. |Nobody knew!",
    "The curve in Fig. 2 shows the loss.",
    "See Eq. (3), Sec. 4.1, Art. IV and Ref. [7] on p. 14 of vol. 2.",
    "Add 2 tbsp. sugar and 1 tsp. Dijon mustard. |Wait 5 min. |Stir well.",
    "It dates from ca. 1600, as Smith et al. (2003) found in No. 5.",
    "It cites 25 S. Ct. 429, 49 L. Ed. 87, 300 F. 769 and 111 Ark. 554. |We agree.",
    "I ate a fig. |20 minutes passed. |He said no. |5 people left.",
    "The drug blocks protein kinase C. |Cells then stop dividing.",
    "He took vitamin D. |Doctors agreed. |It ended World War I. |Soldiers left.",
    "We met J. Smith, John F. Kennedy and J. R. R. Tolkien near C. elegans.",
    "He joined Acme Corp. |Shares fell.",
    "Acme Corp. Chairman Lee left at 5 p.m. Monday.",
    "They sell figs, nuts, etc. |Prices vary.",
    "They moved to the U.S. |The rest stayed in the U.S. Army.",
    "He moved to the U.S. |Sales fell.",
    "He lives on Elm St. |Neighbours like him. |They saw St. Paul.",
    "The guild built the mill in 1820.[2] |A flood destroyed it.[3][4] |Monks rebuilt the wheel.",
    "It fell.² |It rose.12 |It sank.<sup>3</sup> |It stayed.[citation needed]|We left.",
    "The ferry left at noon.|The crew cleaned the deck.",
    "Is it done?|Yes!|We left in 1820.|A flood came.",
    "Call System.Console.WriteLine from Node.js or Amazon.com today.",
    '"Who moved my boots?" Marta asked.',
    '“Stop!” Dr. Lee shouted. |"Why?" I asked. |"Go!" |She left.',
    'She asked, "Why?" |Tom said, "No."',
    "Do this first:\n|1. Drain the tank\n|2. Remove the filter",
    "Do this:\r\n|a) drain it\r\n|b) fill it\r\n|Then go home",
    "Bring these:\n|- a rope\n|- a lamp that\n  still works\n|•a map",
    "To join: |1) fill in the form |2) pay the fee",
    "To join: |1. Fill in the form |2. Pay the fee. |We then write to you.",
    "1.) Drain the tank |2.) Fill it. |3.) Go home",
    "9. Drain the tank |10. Fill it",
    "a. Drain the tank |b. Fill it |c. Go home",
    "You may: |(i) keep the goods |(ii) return them",
    "Duties: |• answer calls |• file reports |•greet guests",
    "• 9. Drain the tank |• 10. Fill it",
    "⁃9. Drain the tank |⁃10. Fill it",
    "Steps |1) log in |2) fill in\nthe form |3) pay",
    "Agenda: |I. Approve the minutes |II. Elect a chair",
    "To do: |- buy milk |- call the bank",
    "We measured: (1) height, (2) weight and (3) age.",
    "1. Look at Figure 2. |It shows the loss.",
    "A. Smith met B. Jones, who got 5 • 3 points.",
    "It is on page\n12. |Then it ends.",
    "# Results\n|The pump failed.",
    "## Results ##\n|pumps failed",
    "Results\n|Pumps failed in all of the tests.",
    "Results\n=======\n|pumps failed",
    "A heading\r\n\r\n|A line that\nwraps.",
    "The committee met\nJohn Smith on Monday.",
    "The page ends in the\n\fmiddle of a sentence.",
    "<h1>Results</h1>|<p>We <b>ran.</b> |<i>They</i> sat<br>down</p>\n|<p>so did I</p>",
    "We loved it :) |They did too. |great food |The staff were kind",
    "I paused... and went on. |(It was late.) |We left.",
]


@pytest.mark.parametrize("case", CASES)
def test_sentences_end_where_a_reader_would_end_them(case):
    found = sentences(case.replace("|", ""))
    assert [each.text for each in found] == [part.strip() for part in case.split("|")]


def test_each_cell_of_a_markdown_table_is_a_sentence():
    assert as_read("| It ran | It sat |\n|---|:--:|\n| We left | no |") == (
        "It ran | It sat | We left | no"
    )


def test_with_lines_each_line_is_one_sentence():
    text = "dont tell mom\nshe didnt pay me back\r\n\nIt was ap-\nproved. We left."
    expected = ["dont tell mom", "she didnt pay me back", "It was ap-", "proved. We left."]
    assert [each.text for each in sentences(text, "lines")] == expected


def test_with_none_a_text_is_one_sentence():
    assert (
        as_read("We left. It was ap-\nproved.\n\nYes", "none") == "We left . It was approved . Yes"
    )


def test_a_transcript_is_cut_near_its_sentences():
    spoken = [
        "we drove to the coast early in the morning",
        "it was raining when we got there",
        "i asked the owner for a room with a view of the harbour",
        "she said that they were all taken",
        "do you know what we did next",
    ]
    found = [each.text for each in sentences(" ".join(spoken))]
    assert len(set(found) & set(spoken)) >= 3


def test_unpunctuated_text_with_no_likely_gap_is_still_cut():
    sizes = [len(each.tokens) for each in sentences("of the " * 500)]
    assert sum(sizes) == 1000 and max(sizes) <= 60


def test_a_long_sentence_with_commas_stays_whole():
    parts = ", ".join(f"part qx{number}zv" for number in range(150))
    assert len(sentences(f"The clerk listed {parts}, and the manager signed the form.")) == 1
