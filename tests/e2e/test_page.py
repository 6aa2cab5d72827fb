"""The web page in Chromium, at the sizes of a phone and a desktop."""

import json
import subprocess

import pytest

import browser
from browser import expect
from driver import PATIENCE
from scripted import DONE, Raw, bash, call, say

pytestmark = pytest.mark.usefixtures("plain")
ASKS = ("--mode", "ask")
HANG = Raw([], then="hang")


def question(**more):
    return call(
        "ask_user", questions=[{"question": "Which one?", "options": ["Red", "Blue"], **more}]
    )


@pytest.fixture(params=browser.SIZES)
def page(chromium, request):
    with browser.tab(chromium, request.param) as opened:
        yield opened


@pytest.fixture
def desktop(chromium):
    with browser.tab(chromium, permissions=["notifications"]) as opened:
        yield opened


def visit(page, site, title="Do it."):
    page.goto(site.url)
    page.get_by_role("link", name=title).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def shows(page, text):
    expect(page.locator("#transcript")).to_contain_text(text)


def test_a_plan_a_question_and_a_call_are_answered_with_one_tap_each(rein, sessions, page, server):
    script = [
        call("plan", plan="## Steps\n\n1. Ask\n2. Write"),
        question(),
        call("write", path="a.txt", content="blue\n"),
        bash("rm a.txt"),
        say("It is **done**."),
    ]
    sessions.start(*script, flags=[*ASKS, "--plan"])
    visit(page, sessions.web())
    assert "token" not in page.url
    expect(page.locator(".ask li")).to_have_text(["Ask", "Write"])
    press(page, "Accept")
    press(page, "Blue")
    expect(page.locator(".ask .added")).to_contain_text(["blue"])
    press(page, "Allow")
    expect(page.locator(".ask")).to_contain_text("rm a.txt")
    page.get_by_label("A reason").fill("Keep it.")
    press(page, "Deny")
    expect(page.locator("#transcript strong")).to_have_text("done")
    expect(page.locator(".card .added")).to_contain_text(["blue"])
    expect(page.locator("#state")).to_have_text("blocked")
    told = " ".join(m["content"] for m in server.requests[-1].messages if m["role"] == "tool")
    assert "accepted the plan" in told and "The user: Blue" in told and "Keep it." in told
    assert (rein.project / "a.txt").read_text() == "blue\n"
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def test_the_page_and_the_terminal_race_for_one_answer(rein, sessions, page, screen, server):
    server.script(*(bash(f"echo {n} >> ran") for n in range(3)), say("All over."))
    screen.start(*ASKS).enter("Do it.")
    screen.expect("Allow this bash call?")
    visit(page, sessions.web())
    press(page, "Allow")
    screen.expect("web answered: allow")

    # The page's denial is on its way when the terminal allows.
    held = []
    expect(page.locator(".ask")).to_contain_text("echo 1")
    page.route("**/api/sessions/*", lambda route: held.append(route), times=1)
    with page.expect_request("**/api/sessions/*"):
        press(page, "Deny")
    screen.expect("echo 1")
    screen.answer("y")
    expect(page.locator(".ask")).to_contain_text("echo 2")
    held[0].continue_()
    expect(page.locator("#problem")).to_contain_text("no longer open")

    screen.expect("echo 2")
    screen.answer("n")
    expect(page.locator(".ask")).to_have_count(0)
    assert (rein.project / "ran").read_text() == "0\n1\n"
    expect(page.locator(".remark", has_text="answered")).to_have_text(
        ["web answered: allow", "terminal answered: allow", "terminal answered: deny"]
    )


def test_the_page_survives_a_restart_of_its_server(rein, sessions, page, server):
    session = sessions.start(
        say("Before.") + question(), say("Meanwhile.") + question(), say("After.")
    )
    visit(page, site := sessions.web())
    shows(page, "Before.")
    page.get_by_label("Prompt", exact=True).fill("A draft.")
    site.process.kill()
    site.close()
    expect(page.locator("#offline")).to_be_visible()
    press(page, "Red")
    expect(page.locator("#problem")).to_contain_text("cannot be reached")
    rein("answer", session, sessions.listed()[session]["asks"][0]["ask_id"], "Red")
    sessions.web(port=site.port)
    shows(page, "Meanwhile.")
    expect(page.locator("#offline")).to_be_hidden()
    expect(page.locator(".card .waiting")).to_have_count(1)
    press(page, "Blue")
    expect(page.locator("#transcript .prose")).to_have_text(["Before.", "Meanwhile.", "After."])
    expect(page.get_by_label("Prompt", exact=True)).to_have_value("A draft.")


def test_queue_steer_and_cancel(sessions, page, server):
    sessions.start(question(), HANG)
    visit(page, sessions.web())
    field = page.get_by_label("Prompt", exact=True)
    for text, how in [("Later.", "Queue"), ("Be brief.", "Steer"), ("A slip.", "Queue")]:
        field.fill(text)
        press(page, how)
        expect(page.locator("#queued")).to_contain_text(text)
        expect(field).to_have_value("")
    press(page, "Take back")
    expect(field).to_have_value("A slip.")
    press(page, "Red")
    assert (
        server.hanging.wait(PATIENCE) and server.requests[-1].messages[-1]["content"] == "Be brief."
    )
    expect(page.locator("#queued span")).to_have_text(["Queued: Later."])
    press(page, "Cancel")
    shows(page, "Interrupted.")
    expect(page.locator("#state")).to_have_text("idle")


def test_a_session_is_started_in_a_worktree_stopped_and_resumed(rein, sessions, page, server):
    git = ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    page.goto(sessions.web().url)
    server.script(bash("pwd"), say("Here."), say("Back again."))
    press(page, "New session")
    expect(page.get_by_label("Folder")).to_have_value(str(rein.project))
    page.get_by_label("First prompt").fill("Where are you?")
    page.get_by_label("own git worktree").check()
    press(page, "Start")
    expect(page.locator("dialog .problem")).to_contain_text("needs a repository")
    for arguments in (["init", "-q"], ["commit", "-qm", "First", "--allow-empty"]):
        subprocess.run([*git, *arguments], cwd=rein.project, check=True)
    press(page, "Start")
    shows(page, f"{rein.project}/.worktrees/rein-")
    expect(page.locator("#state")).to_have_text("idle")
    press(page, "Stop")
    press(page, "Resume")
    expect(page.locator("#state")).to_have_text("idle")
    page.get_by_label("Prompt", exact=True).fill("And now?")
    press(page, "Send")
    expect(page.locator("#transcript .prose")).to_have_text(["Here.", "Back again."])


def test_one_that_waits_comes_first_notifies_and_is_answered_by_keyboard(
    rein, sessions, desktop, server
):
    older = sessions.start(DONE, prompt="The older one.")
    sessions.until(older, "idle")
    sessions.until(sessions.start(DONE, prompt="The newer one."), "idle")
    desktop.add_init_script(
        "window.shown = []; window.Notification = class extends Notification {"
        "constructor(title, options) { super(title, options); shown.push([title, options.body]) } }"
    )
    desktop.goto(sessions.web().url)
    expect(desktop.locator("#sessions a")).to_contain_text(["newer", "older"])
    server.script(question(multiple=True))
    rein("send", older, "Ask me.")
    sessions.until(older, "waiting")
    sessions.until(sessions.start(DONE, prompt="The newest one."), "idle")
    expect(desktop.locator("#sessions a")).to_contain_text(["older", "newest", "newer"])
    expect(desktop).to_have_title("(1) rein")
    assert desktop.evaluate("shown")[0] == ["Waiting for you: The older one.", "Which one?"]

    server.script(DONE)
    desktop.keyboard.press("w")
    expect(desktop.get_by_role("button", name="Red")).to_be_enabled()
    for name in ("Red", "Blue", "Answer"):
        for _ in range(20):
            if desktop.evaluate("document.activeElement.textContent") != name:
                desktop.keyboard.press("Tab")
        desktop.keyboard.press("Enter")
    shows(desktop, "web answered: Red; Blue")


def test_the_timeline_has_calls_tools_hooks_and_who_decided(rein, sessions, desktop):
    hooks = {"preToolCall": [{"command": "true"}]}
    rein.settings(json.dumps({"contextWindow": 100_000, "hooks": hooks}))
    session = sessions.start(
        bash("true"), call("glob", pattern="*"), say("Paid.", cost=0.5), flags=ASKS
    )
    rein("answer", session, sessions.until(session, "waiting")["asks"][0]["ask_id"], "allow")
    visit(desktop, sessions.web())
    desktop.get_by_role("link", name="Timeline").click()
    kinds = [
        "prompt",
        "model",
        "hook",
        "answer",
        "decision",
        "tool",
        "model",
        "hook",
        "decision",
        "tool",
        "model",
        "end",
    ]
    expect(desktop.locator("#timeline td:nth-child(2)")).to_have_text(kinds)
    expect(desktop.locator("#timeline td", has_text="approved")).to_have_text(
        ["bash approved by cli", "glob approved by the rules"]
    )
    expect(desktop.locator("figcaption")).to_contain_text(
        ["300 in, 30 out", "40%", "Time", "$0.500"]
    )
    expect(desktop.locator("figure").first.locator("g")).to_have_count(3)


def test_text_from_a_model_or_a_tool_stays_text(rein, sessions, desktop):
    evil = '<img src=x onerror="window.owned=1"><script>window.owned=1</script>'
    links = (
        "[a](javascript:alert(1)) ![b](https://example.com/b.png) [c](https://example.com/c_(d))"
    )
    reply = say(f"{evil}\n\n{links}\n\n| {evil} |\n|-|\n| `x` |\n\n{'[*`_' * 20_000}")
    script = [reply + bash(f"echo '{evil}'"), bash("echo \u202egnp.exe")]
    session = sessions.start(*script, flags=ASKS, prompt=f"Do it. {evil}")
    visit(desktop, sessions.web())
    press(desktop, "Allow")
    expect(desktop.locator(".ask")).to_contain_text("echo \\u{202e}gnp.exe")
    expect(desktop.locator(".prose th")).to_have_text(evil)
    assert desktop.locator("#app :is(img, script)").count() == 0
    assert desktop.locator(".prose a").evaluate_all("all => all.map((one) => one.href)") == [
        "https://example.com/b.png",
        "https://example.com/c_(d)",
    ]
    assert desktop.evaluate("window.owned") is None and session in desktop.url


def test_a_long_question_keeps_its_buttons_in_view_and_what_was_typed(sessions, page):
    steps = "\n".join(f"{n}. Step {n}" for n in range(1, 80))
    sessions.start(call("plan", plan=steps), call("plan", plan=steps))
    visit(page, sessions.web())
    page.get_by_label("What should change?").fill("Fewer steps.")
    page.get_by_label("Prompt", exact=True).fill("A draft.")
    page.reload()
    expect(page.get_by_label("What should change?")).to_have_value("Fewer steps.")
    expect(page.get_by_label("Prompt", exact=True)).to_have_value("A draft.")
    expect(page.get_by_role("button", name="Accept")).to_be_in_viewport(ratio=1)
    page.locator(".ask li").last.scroll_into_view_if_needed()
    press(page, "Reject")
    expect(page.get_by_label("What should change?")).to_have_value("")
    expect(page.locator(".ask li").first).to_be_in_viewport()
    page.set_viewport_size({"width": 320, "height": 380})
    expect(page.get_by_label("Prompt", exact=True)).to_be_in_viewport(ratio=1)


def test_whoever_takes_the_port_does_not_get_the_key(sessions, desktop, serve):
    desktop.goto((site := sessions.web()).url)
    expect(desktop.get_by_text("No sessions yet")).to_be_visible()
    site.close()
    impostor = serve(site.port)
    impostor.routes["/api/proof"] = {"ok": True, "proof": "0" * 64}
    expect(desktop.locator("#sign-in")).to_be_visible()
    assert impostor.side_requests
    assert not any({"cookie", "x-rein-key"} & set(one.headers) for one in impostor.side_requests)


def test_markdown_becomes_the_elements_that_it_means(sessions, desktop):
    desktop.goto(sessions.web().url)
    render = """async (text) => {
        const box = document.createElement("div");
        box.append((await import("/markdown.js")).markdown(text));
        return box.innerHTML;
    }"""
    for text, html in {
        "# A *b*": "<h3>A <em>b</em></h3>",
        "**a `*b*`** ~~c~~ \\*d\\*": "<p><strong>a <code>*b*</code></strong> <del>c</del> *d*</p>",
        "**Use `**k` and\n`b`**": "<p><strong>Use <code>**k</code> and\n<code>b</code></strong></p>",
        "[`a`](b.py#L3) __c__": "<p><span><code>a</code> (b.py#L3)</span> <b>c</b></p>",
        "- a\n\t- b": "<ul><li><p>a</p><ul><li><p>b</p></li></ul></li></ul>",
        "    a\n      b": "<pre><code>a\n  b</code></pre>",
        "snake_case_name 2 * 3 * 4": "<p>snake_case_name 2 * 3 * 4</p>",
        "a\n```sh\n# b\n```\nc": "<p>a</p><pre><code># b</code></pre><p>c</p>",
        "```\nstill open": "<pre><code>still open</code></pre>",
        "3. a\n   - b\n\n4. c": '<ol start="3"><li><p>a</p><ul><li><p>b</p></li></ul></li><li><p>c</p></li></ol>',
        "> a\n\n---": "<blockquote><p>a</p></blockquote><hr>",
        "a|b\n-|-\n1|2": "<table><tbody><tr><th>a</th><th>b</th></tr><tr><td>1</td><td>2</td></tr></tbody></table>",
    }.items():
        assert desktop.evaluate(render, text) == html


def test_a_long_session_opens_at_its_end_and_loads_the_rest_on_demand(rein, sessions, desktop):
    rein.run(*(call("glob", pattern=f"step-{n}") for n in range(100)), say("The end."))
    visit(desktop, sessions.web())
    expect(desktop.get_by_text("The end.")).to_be_in_viewport()
    assert desktop.locator(".card").count() < 100
    press(desktop, "Load older")
    expect(desktop.locator(".card summary code")).to_have_text([f"step-{n}" for n in range(100)])
    expect(desktop.locator("#older")).to_be_hidden()


def test_without_the_token_the_page_asks_for_it_and_then_remembers(sessions, desktop):
    site = sessions.web()
    desktop.goto(site.url.split("#")[0])
    for typed, then in [("wrong", "token is wrong"), (site.url, "No sessions yet")]:
        desktop.locator("#sign-in input").fill(typed)
        press(desktop, "Sign in")
        expect(desktop.get_by_text(then)).to_be_visible()
    desktop.reload()
    expect(desktop.get_by_text("No sessions yet")).to_be_visible()
    colours = set()
    for scheme in ("light", "dark"):
        desktop.emulate_media(color_scheme=scheme)
        colours.add(desktop.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(colours) == 2


def test_a_slash_command_runs_in_the_session_and_costs_no_request(rein, sessions, desktop, server):
    sessions.start(call("write", path="a.txt", content="<b>new</b>\n"), say("Written."))
    visit(desktop, sessions.web())
    shows(desktop, "Written.")
    field = desktop.get_by_label("Prompt", exact=True)

    def enter(line):
        field.fill(line)
        field.press("Enter")

    enter("/diff")
    expect(desktop.locator("#transcript > div > .diff .added")).to_contain_text(["<b>new</b>"])
    enter("/undo")
    shows(desktop, "Removed a.txt")
    enter("/unod")
    expect(desktop.locator("#problem")).to_contain_text("Did you mean /undo?")
    expect(field).to_have_value("/unod")
    assert len(server.requests) == 2 and not (rein.project / "a.txt").exists()
