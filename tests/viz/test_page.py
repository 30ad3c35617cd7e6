import datetime as dt

from playwright.sync_api import expect

from hetergraph.conversation import complete_id
from tests.viz.rooms import KITCHEN, REPLY, busy_room, room_of, said

ROWS, CHOSEN = ".row .text", ".row[aria-selected=true] .text"
TEXTS = [utterance.text for utterance in KITCHEN]
SOUP, KEYS = TEXTS[::2], TEXTS[1::2]


def test_clicking_a_message_lights_its_thread_and_selects_its_node(explore):
    page = explore(KITCHEN)
    expect(page.locator(ROWS)).to_have_text(TEXTS)
    page.click("#message-2")
    expect(page.locator(".row.lit .text")).to_have_text(SOUP)
    expect(page.locator("rect.chosen")).to_have_attribute("data-index", "2")
    expect(page.locator("#rail .address")).to_have_count(1)
    expect(page.locator("#details .quote .text")).to_have_text([SOUP[0], SOUP[2]])


def test_clicking_a_node_selects_its_message(explore):
    page = explore(KITCHEN)
    page.click("rect[data-index='3']")
    expect(page.locator(CHOSEN)).to_have_text("try the hook")
    expect(page.locator(".row.lit .text")).to_have_text(KEYS)


def test_hovering_a_link_tells_its_confidence(explore):
    page = explore(KITCHEN)
    expect(page.locator("#rail .reply.inferred")).to_have_count(1)
    for child, tip in ((3, "dee answers cai: inferred, 83% confidence"), (2, "bob answers ann: stated by the log")):
        node = page.locator(f"rect[data-index='{child}']").bounding_box()
        page.mouse.move(node["x"] + node["width"] / 2, node["y"] - 20)
        expect(page.get_by_role("tooltip")).to_have_text(tip)


def test_search_ignores_case_marks_matches_and_takes_punctuation_literally(explore):
    page = explore(KITCHEN)
    page.fill("#search", "E SOUP")
    expect(page.locator(".row mark")).to_have_text(["e soup"])
    page.fill("#search", "(th")
    expect(page.locator(ROWS)).to_have_text(SOUP[2:])
    page.fill("#search", ".*")
    expect(page.locator("#nothing")).to_be_visible()
    page.click("#clear")
    expect(page.locator(ROWS)).to_have_text(TEXTS)


def test_search_finds_exactly_the_messages_that_hold_the_query(explore):
    room = busy_room(700)
    page = explore(room)
    for query in ("z", "谢谢", "🍕", "tromsø", "the", "the b", "user12", "no such words"):
        page.fill("#search", query)
        count = sum(query in f"{utterance.speaker}\n{utterance.text}".lower() for utterance in room)
        expect(page.locator("#count")).to_have_text(f"{count} of 700")


def test_filters_by_person_thread_and_time_combine(explore):
    page = explore(KITCHEN)
    page.select_option("#person", label="bob")
    expect(page.locator(ROWS)).to_have_text(SOUP[1:])  # what he says, and what is said to him
    page.fill("#until", "2026-03-14T18:03")
    expect(page.locator(ROWS)).to_have_text(["I did"])
    page.click("#clear")
    page.select_option("#thread", label="cai: I lost my keys (2)")
    expect(page.locator(ROWS)).to_have_text(KEYS)
    page.fill("#from", "2026-03-14T18:02")
    expect(page.locator(ROWS)).to_have_text(KEYS[1:])


def test_a_log_without_dates_filters_by_time_of_day_across_midnight(explore):
    page = explore(room_of(*(said(str(hour), "ann", f"at {hour}", clock=dt.time(hour)) for hour in (22, 23, 0, 1))))
    page.fill("#from", "23:00")
    expect(page.locator(ROWS)).to_have_text(["at 23", "at 0", "at 1"])


def test_the_keyboard_alone_moves_follows_links_and_searches(explore):
    page = explore(KITCHEN)
    for key in ("/", "k", "e", "y", "Enter"):
        page.keyboard.press(key)
    expect(page.locator(CHOSEN)).to_have_text(KEYS[0])
    page.keyboard.press("ArrowRight")
    expect(page.locator(CHOSEN)).to_have_text(KEYS[1])
    page.locator("#clear").press("Enter")
    page.keyboard.press("End")
    for key, text in (("ArrowLeft", SOUP[1]), ("ArrowUp", KEYS[0]), ("Home", SOUP[0]), ("ArrowDown", KEYS[0])):
        page.keyboard.press(key)
        expect(page.locator(CHOSEN)).to_have_text(text)
    page.keyboard.press("Escape")
    expect(page.locator(CHOSEN)).to_have_count(0)


def test_following_a_link_to_a_hidden_message_clears_the_filters(explore):
    page = explore(KITCHEN)
    page.fill("#search", "hook")
    page.click("#message-3")
    page.click("#details .quote")
    expect(page.locator(CHOSEN)).to_have_text(KEYS[0])
    expect(page.locator("#search")).to_have_value("")
    page.get_by_text("Show only this thread").click()
    expect(page.locator(ROWS)).to_have_text(KEYS)


def test_the_people_view_leads_to_a_persons_messages(explore):
    page = explore(KITCHEN, view="people")
    expect(page.locator(".tie")).to_have_count(3)
    expect(page.locator(".community")).to_have_count(2)
    page.get_by_role("button", name="dee, 1 message").press("Enter")
    expect(page.locator(ROWS)).to_have_text(KEYS[1:])


def test_the_theme_follows_the_system_until_it_is_switched(explore):
    page = explore(KITCHEN)
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
    page.emulate_media(color_scheme="dark")
    expect(page.locator("body")).not_to_have_css("background-color", "rgb(255, 255, 255)")
    page.get_by_role("button", name="Light").click()
    expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")


def test_markup_in_names_and_messages_stays_text(explore):
    name, text = "<script>alert(1)</script>", "</script><!-- <img src=x.png onerror=alert(2)> $data &amp; \u2028"
    first = said("<b>", name, text, addressees=("<i>eve</i>",))
    page = explore(room_of(first, said("2", "bob", text, reply_to="<b>"), name="</title><u>room"))
    page.fill("#search", "<img")
    page.click("#message-0")
    assert page.title() == "</title><u>room"
    assert page.locator(ROWS).all_text_contents() == [text, text]
    expect(page.locator("#details .whole .name")).to_have_text(name)
    expect(page.locator("img, b, i, u")).to_have_count(0)
    expect(page.locator("script")).to_have_count(2)


def test_a_long_room_builds_only_the_rows_in_sight_and_scrolls_to_its_end(explore):
    room = busy_room(3000)
    page = explore(room)
    page.locator("#scroller").hover()
    page.mouse.wheel(0, 10**6)
    expect(page.locator("#message-2999")).to_be_in_viewport()
    page.mouse.wheel(0, -200)
    expect(page.locator("#message-2999")).not_to_be_in_viewport()
    shown = [complete_id(id, [each.id for each in room]) for id in page.locator(".row code").all_text_contents()]
    first = room.index(shown[0])
    assert len(shown) < 30
    assert shown == [utterance.id for utterance in room.utterances[first : first + len(shown)]]


def test_a_replys_page_opens_on_the_reply_and_its_sources(explore):
    page = explore(KITCHEN, reply=REPLY)
    expect(page.locator(ROWS)).to_have_text([*SOUP[1:], REPLY.text])
    expect(page.locator(CHOSEN)).to_have_text(REPLY.text)
    expect(page.locator("#details")).to_contain_text("three leeks")


def test_a_room_of_one_untimed_message_has_a_page(explore):
    page = explore(room_of(said("1", "ann", "hello", link=None)))
    page.click("#message-0")
    expect(page.locator("#details")).to_contain_text("Not linked yet")
    expect(page.locator("#times")).to_be_hidden()
