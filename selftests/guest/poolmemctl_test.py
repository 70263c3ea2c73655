#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""Each command of poolmemctl against live pools, as root and as an ordinary user."""
import json
import os
import random
import re
import resource
import select
import signal
import sys
import termios
import time
from contextlib import contextmanager, suppress
from subprocess import DEVNULL, PIPE, Popen, run

from live_pool import BROADCAST, DROP_OLDEST, NO_CACHE, NO_TRIM, Client

KIB, MIB = 1 << 10, 1 << 20
FAILED, USAGE, NOT_FOUND, NO_MODULE, DENIED = range(1, 6)
NOBODY = {"user": 65534, "group": 65534, "extra_groups": []}
DEVICE, FOLDER = "/dev/poolmem", "/tmp/poolmemctl-test"
TOOL, PATH = FOLDER + "/poolmemctl", FOLDER + "/pool"
HARMFUL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")
clients = []


def client(path=PATH, **options):
    clients.append(Client(path, **options))
    return clients[-1]


def ctl(*arguments, status=0, **how):
    """The output, or the message if it is to fail. Either must be harmless UTF-8."""
    words = [a if isinstance(a, bytes) else str(a) for a in arguments]
    done = run([TOOL, *words], capture_output=True, **how)
    out, err = done.stdout.decode(), done.stderr.decode()
    assert done.returncode == status, (arguments, done.returncode, err)
    assert not (out if status else err) and not HARMFUL.search(out + err), (out, err)
    return err if status else out


def doc(*arguments, **how):
    return json.loads(ctl(*arguments, "--json", **how))


def lines(*arguments, **how):
    return [" ".join(line.split()) for line in ctl(*arguments, **how).splitlines()]


def same(got, expected):
    assert got == expected, f"got {got!r}, expected {expected!r}"


def has(record, **expected):
    same({key: record[key] for key in expected}, expected)


def shows(text, *patterns):
    text = text if isinstance(text, str) else "\n".join(text)
    for pattern in patterns:
        assert re.search(pattern, text, re.M), f"no {pattern!r} in:\n{text}"


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


@contextmanager
def child(act):
    """A fork that has done something, and then idles."""
    done, tell = os.pipe()
    pid = os.fork()
    if not pid:
        try:
            act()
            os.write(tell, b".")
            signal.pause()
        finally:
            os._exit(1)
    try:
        os.close(tell)
        same(os.read(done, 1), b".")
        yield pid
    finally:
        os.close(done)
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)


def pipeline():
    """A dead camera's frames: 4 MiB with a viewer, which shows as 64 bytes, and 2 MiB queued."""
    small = client(label=b"small", budget=64 * MIB, limit=8 * MIB)
    viewer, camera = client(label=b"viewer"), client(label=b"camera")
    small.alloc(3 * MIB)
    small.reserve(KIB)
    inbox = viewer.channel(b"frames", os.O_RDONLY, depth=2, flags=DROP_OLDEST)
    outbox = camera.channel(b"frames")
    header, plane = camera.alloc(64), camera.alloc(4 * MIB)
    camera.link(header, plane)
    camera.free(plane)
    camera.send(outbox, header)
    viewer.receive(inbox)
    for _ in range(3):
        camera.send(outbox, camera.alloc(MIB))
    camera.alloc(KIB)
    camera.close()
    eventually(lambda: len(doc("show", PATH)["clients"]) == 2)
    return viewer


def diamond():
    """A -> B, A -> C, B -> C and C -> D, with only A and B held."""
    owner = client(label=b"owner")
    a, b, c, d = (owner.alloc(KIB) for _ in range(4))
    owner.link(c, d)
    owner.link(b, c)
    owner.link(a, b, c)
    owner.free(c, d)
    return owner, a, b, c, d


def buffer_rows(*arguments):
    return {row["offset"]: row for row in doc("retained", PATH, *arguments)["rows"]
            if row["kind"] == "buffer"}


def metrics(*arguments):
    text = ctl("metrics", *arguments)
    checked = run(["promtool", "check", "metrics"], input=text.encode(), capture_output=True)
    same((checked.returncode, checked.stderr), (0, b""))
    series = [line.rsplit(" ", 1)[0] for line in text.splitlines() if line[0] != "#"]
    same(len(set(series)), len(series))
    return text


def test_list_names_the_largest_holder_of_each_pool():
    viewer, anonymous = pipeline(), client(None, label=b"big")
    anonymous.alloc(20 * MIB)
    gone = client(PATH + "2")
    os.unlink(PATH + "2")
    rows = lines()
    shows(rows[1],
          rf'^{anonymous.pool} \(anonymous\) 20.0 MiB 20.0 MiB \S+\[{os.getpid()}\] "big"')
    shows(rows[2], rf'^{viewer.pool} {PATH} 9.0 MiB 4.0 MiB \S+ "viewer" .* 64.0 MiB$')
    shows(rows[3], rf"^{gone.pool} {PATH}2 \(deleted\) 0 B - ")
    same([(pool["id"], pool["path"], pool["deleted"]) for pool in doc("list")["pools"]],
         [(anonymous.pool, None, False), (viewer.pool, PATH, False), (gone.pool, PATH + "2", True)])


def test_show_has_clients_channels_and_dead_accounts():
    pool = doc("show", pipeline().pool)
    has(pool["totals"], used_bytes=9 * MIB + 64, buffers=5, reserved_bytes=KIB, held_back_bytes=0,
        peak_bytes=10 * MIB + 64, budget_bytes=64 * MIB, reclaimed_bytes=KIB, links=1)
    viewer, small = pool["clients"]
    has(viewer, label="viewer", pid=os.getpid(), command=open("/proc/self/comm").read().strip(),
        held_bytes=64, deep_bytes=4 * MIB + 64, retained_bytes=4 * MIB + 64, charged_bytes=0)
    has(small, label="small", held_bytes=3 * MIB, charged_bytes=3 * MIB + KIB)
    has(pool["channels"][0], name="frames", depth=2, queued=2, queued_bytes=2 * MIB, dropped=1)
    has(pool["accounts"][0], label="camera", state="dead", charged_bytes=6 * MIB + 64)
    shows(lines("show", PATH, "-n", 1), "^used 9.0 MiB in 5 buffers; peak 10.0 MiB",
          " 4.0 MiB 4.0 MiB 64 B 0 B 0 B write viewer /", r"^\.\.\. and 1 more",
          "^1 frames 2.0 MiB 2.0 MiB 2.0 MiB 2 2 1 4 0 1$", " 6.0 MiB 7.0 MiB dead camera$")


def test_show_names_who_has_each_end():
    def ends(**how):
        return [(end["name"], end["role"], end["pid"], end["state"])
                for end in doc("show", PATH, **how)["ends"]]

    os.chmod(DEVICE, 0o666)
    owner, me = client(mode=0o644), os.getpid()
    client(None).channel(b"of another pool")
    inbox = owner.channel(b"frames", os.O_RDONLY)
    owner.ends.append(os.dup(owner.channel(b"frames")))
    with child(lambda: os.close(inbox)) as idler:
        mine = [("frames", "receiver", me, "user"), ("frames", "sender", me, "user")]
        same(sorted(ends()), sorted([*mine, ("frames", "sender", idler, "open")]))
        same(ends(**NOBODY), [(*end[:3], "unseen") for end in mine])
        os.close(owner.ends.pop())
        os.close(owner.ends.pop())
        same(ends(), [mine[0], ("frames", "sender", idler, "open")])
        with open(f"/proc/{idler}/comm") as comm:
            shows(lines("show", PATH), "^CHANNEL NAME END ROLE PID COMMAND STATE LABEL$",
                  f"^1 frames 2 sender {idler} {comm.read().strip()} open")


def test_subscribers_are_shown():
    camera = client(label=b"camera", budget=64 * MIB)
    slow, hoarder = client(label=b"slow"), client(label=b"hoarder")
    outbox = camera.channel(b"frames", flags=BROADCAST)
    camera.channel(b"plain", os.O_RDONLY)
    slow.channel(b"frames", os.O_RDONLY, depth=1, flags=BROADCAST | DROP_OLDEST)
    inbox = hoarder.channel(b"frames", os.O_RDONLY, depth=8, flags=BROADCAST)
    for _ in range(3):
        camera.send(outbox, camera.alloc(MIB))
    for _ in range(2):
        hoarder.receive(inbox)

    pool, me = doc("show", PATH), os.getpid()
    topic, = (channel for channel in pool["channels"] if channel["broadcast"])
    has(topic, name="frames", receivers=2, dropped=2)
    first, second = pool["subscribers"]
    has(first, depth=8, pid=me, topic=topic["id"], name="frames", queued=1, received=2,
        queued_bytes=MIB, held_bytes=2 * MIB, max_bytes=0, dropped=0, drop_oldest=False)
    has(second, depth=1, queued=1, held_bytes=0, max_bytes=16 * MIB, dropped=2,
        drop_oldest=True)
    shows(lines("show", PATH),
          "^SUBSCRIBER TOPIC NAME PID COMMAND QUEUED DEPTH BACKLOG TAKEN BOUND DROPPED LOSSY ",
          rf"^{first['id']} {topic['id']} frames {me} \S+ 1 8 1.0 MiB 2.0 MiB - 0 - ",
          " 1 1 1.0 MiB 0 B 16.0 MiB 2 true ")
    shows(metrics(), rf'^poolmem_subscriber_held_bytes{{.*pid="{me}".*}} {2 * MIB}$',
          r'^poolmem_subscriber_queued{.*name="frames".*} 1$',
          rf'^poolmem_subscriber_dropped_total{{.*subscriber="{second["id"]}".*}} 2$')


def test_lanes_are_shown():
    owner = client(flags=NO_TRIM)
    inbox, outbox = owner.channel(b"busy", os.O_RDONLY), owner.channel(b"busy")
    owner.channel(b"quiet")
    for _ in range(200):
        owner.send(outbox, owner.alloc(KIB))
        owner.free(owner.receive(inbox))
    owner.send(outbox, owner.alloc(KIB))
    pool = doc("show", PATH)
    carried = pool["totals"]["lane_messages"]
    assert 100 < carried <= 200
    has(pool["totals"], lanes=1, used_bytes=KIB)
    has(pool["channels"][0], name="busy", lane=True, queued=1, sent=201)
    has(pool["channels"][1], name="quiet", lane=False)
    shows(lines("show", PATH), f"^lanes 1 now; lanes have carried {carried} messages$",
          " RECEIVERS LANE$", "^1 busy .* true$")
    shows(metrics(), r"^poolmem_pool_lanes{.*} 1$",
          rf"^poolmem_pool_lane_messages_total{{.*}} {carried}$")


def write_cgroup_file(name, text):
    with open(f"/sys/fs/cgroup/{name}", "w") as file:
        file.write(text)


def move_to(cgroup):
    write_cgroup_file(f"{cgroup}/cgroup.procs", "0")


def test_show_has_the_cgroups_that_pay():
    owner = client()
    write_cgroup_file("cgroup.subtree_control", "+memory")
    owner.alloc_touched(2 * MIB)
    os.mkdir("/sys/fs/cgroup/payer")
    try:
        move_to("payer")
        owner.alloc_touched(4 * MIB)
        same([(payer["cgroup"], payer["resident_bytes"]) for payer in doc("show", PATH)["payers"]],
             [("/payer", 4 * MIB), ("/", 2 * MIB)])
        shows(lines("show", PATH), "^RESIDENT PAID BY CGROUP$", "^4.0 MiB /payer$")
    finally:
        move_to(".")
        os.rmdir("/sys/fs/cgroup/payer")


def test_show_has_the_cgroup_and_cached_bytes():
    owner = client(flags=NO_TRIM)
    for _ in range(50):
        owner.free(owner.alloc(KIB))
    os.mkdir("/sys/fs/cgroup/a:b.slice")
    try:
        move_to("a:b.slice")
        pool = doc("show", PATH)
    finally:
        move_to(".")
        os.rmdir("/sys/fs/cgroup/a:b.slice")
    has(pool["clients"][0], cgroup="/a:b.slice", held_bytes=0, deep_bytes=0,
        cached_bytes=pool["totals"]["cached_bytes"])
    assert pool["totals"]["cached_bytes"] >= KIB


def test_show_has_memory_held_back_for_io():
    client()
    owner, pipe = client(label=b"reader"), os.pipe()
    try:
        owner.splice(pipe[1], owner.alloc_touched(MIB))
        owner.close()
        has(doc("show", PATH)["totals"], held_back_bytes=MIB)
        eventually(lambda: doc("show", PATH)["clients"][0]["closed_ms"])
        shows(lines("show", PATH), "^held back 1.0 MiB",
              r" 1.0 MiB 0 B 0 B closed \d+\.\ds reader -$")
        eventually(lambda: doc("show", PATH)["clients"][0]["closed_ms"] >= 500)
    finally:
        os.close(pipe[0])
        os.close(pipe[1])


def test_inherited_references_are_shown_as_such():
    parent = client(label=b"parent")
    kept, dropped = parent.alloc(2 * MIB), parent.alloc(MIB)
    with child(lambda: parent.free(dropped)) as pid:
        parent.free(kept)
        helper, own = doc("show", PATH)["clients"]
        has(helper, pid=pid, held_bytes=2 * MIB, inherited_bytes=2 * MIB, inherited_buffers=1)
        has(own, held_bytes=MIB, inherited_bytes=0)
        shows(lines("show", PATH), " HELD INHERITED ")
        for command in ["list"], ["why", PATH, kept], ["retained", PATH]:
            shows(ctl(*command), rf'\[{pid}\] "parent" \(inherited\)')
        shows(metrics(), rf'^poolmem_client_inherited_bytes{{.*pid="{pid}".*}} {2 * MIB}$')


def test_show_names_who_was_refused():
    def refuse(asker, size):
        with suppress(OSError):
            asker.alloc(size)

    client(budget=MIB)
    same(doc("show", PATH)["refusals"], [])
    gone, greedy = client(label=b"gone"), client(label=b"greedy")
    for asker, size in (greedy, 2 * MIB), (gone, 4 * MIB), (greedy, 8 * MIB):
        refuse(asker, size)
    gone.close()
    latest, earlier = doc("show", PATH)["refusals"]
    has(latest, client=greedy.id, count=2, bytes=8 * MIB, pid=os.getpid(), label="greedy")
    has(earlier, client=gone.id, count=1, bytes=4 * MIB, reason="no memory", label="gone")
    shows(lines("show", PATH), rf"^2 8.0 MiB \S+ no memory {greedy.id} {os.getpid()} \S+ greedy$")

    for _ in range(20):
        refuse(client(), 2 * MIB)
    same([row["client"] for row in doc("show", PATH)["refusals"]],
         [asker.id for asker in clients[:-17:-1]])


def test_a_report_needs_little_address_space():
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (32 * MIB, 32 * MIB))

    client().alloc(KIB)
    has(doc("show", PATH, preexec_fn=limit)["clients"][0], retained_bytes=KIB)


def test_top_shows_growth():
    owner = client(label=b"grower")
    with Popen([TOOL, "top", "--json", "-i", "50 ms"], stdout=PIPE) as top:
        def change():
            return json.loads(top.stdout.readline())["pools"][0]["clients"][0]["change_bytes"]

        try:
            same(change(), 0)
            owner.alloc(MIB)
            eventually(lambda: change() == MIB)
        finally:
            top.kill()
    rows = lines("top", PATH, "-c", 2, "-i", "0.01")
    same(sum(bool(re.search(" 1.0 MiB write grower /$", row)) for row in rows), 2)


def test_top_fits_the_terminal_and_gives_it_back():
    for number in range(12):
        client(label=b"worker%d" % number).alloc((number + 1) * KIB)
    master, slave = os.openpty()
    termios.tcsetwinsize(slave, (12, 100))
    before = termios.tcgetattr(slave)

    def read_until(marker):
        seen = b""
        while marker not in seen:
            assert select.select([master], [], [], 30)[0], seen
            seen += os.read(master, 4096)
        return seen.decode()

    def lose_the_pool():
        os.unlink(PATH)
        os.write(master, b" ")

    for stop, status, last_words in ((lambda: os.write(master, b"q"), 0, b""),
                                     (lambda: top.send_signal(signal.SIGINT), 0, b""),
                                     (lose_the_pool, NOT_FOUND, b"poolmemctl: there is no file")):
        with Popen([TOOL, "top", PATH, "-i", "1m"], stdin=slave, stdout=slave, stderr=slave,
                   env={"TERM": "xterm"}) as top:
            try:
                frame = read_until(b"--all)")
                shows(frame, "worker11", r"\.\.\. and 7 more")
                assert frame.count("\n") < 12 and termios.tcgetattr(slave) != before, frame
                stop()
                read_until(b"\033[?1049l" + last_words)
                same((top.wait(30), termios.tcgetattr(slave)), (status, before))
            finally:
                top.kill()


def test_map_shows_fragmentation():
    owner = client(arenas=1)
    runs = sorted(owner.alloc(512 * KIB) for _ in range(32))
    owner.free(*runs[1::2])
    owner.alloc(128 * KIB)
    huge = owner.alloc(20 * MIB)
    picture = doc("map", PATH)
    has(picture, free_page_bytes=8 * MIB - 128 * KIB, largest_hole_bytes=512 * KIB,
        huge=[{"offset": huge, "bytes": 20 * MIB}])
    cells = picture["chunks"][0]["used_pages"]
    same((cells[::4], cells[1::4], sorted(cells[2::4] + cells[3::4])),
         ([32] * 16, [32] * 16, [0] * 31 + [16]))
    for locale, shades in ("C", ".4#"), ("C.UTF-8", "·▄█"):
        drawn = "".join(shades[pages // 16] for pages in cells)
        shows(lines("map", PATH, env={"LC_ALL": locale}),
              f"^0x0 {re.escape(drawn)} 51% 512.0 KiB 0$", f"^{huge:#x} one buffer of 20.0 MiB$")


def test_retained_sizes_are_exact():
    owner, a, b, c, d = diamond()
    e = owner.alloc(KIB)
    owner.free(b)
    same([(o, row["level"], row["retained_bytes"] / KIB, row["deep_bytes"] / KIB)
          for o, row in buffer_rows().items()],
         [(a, 1, 4, 4), (c, 2, 2, 2), (d, 3, 1, 1), (b, 2, 1, 3), (e, 1, 1, 1)])
    owner.retain(b)
    owner.link(e, b)
    owner.free(b)
    same({o: row["retained_bytes"] / KIB for o, row in buffer_rows().items()},
         {a: 1, b: 1, c: 2, d: 1, e: 1})


def test_retained_shows_what_is_shared_and_what_is_left_out():
    owner, a, b, c, d = diamond()
    client(label=b"other").retain(c)
    owner.free(b)
    same([re.sub(r"\S+\[\d+\] ", "", row) for row in lines("retained", PATH)[2:]],
         ['2.0 KiB 4.0 KiB 1.0 KiB client 1 "owner"',
          f"2.0 KiB 4.0 KiB 1.0 KiB buffer {a:#x}",
          f"1.0 KiB 3.0 KiB 1.0 KiB buffer {b:#x}",
          "2.0 KiB shared: no single holder's going would free these",
          f"2.0 KiB 2.0 KiB 1.0 KiB buffer {c:#x} (3 holders)",
          f"1.0 KiB 1.0 KiB 1.0 KiB buffer {d:#x}",
          '0 B 2.0 KiB 1.0 KiB client 2 "other"'])
    shows(lines("retained", PATH, "--depth", 1, "--limit", 1),
          r"^1.0 KiB \.\.\. 1 more\n2.0 KiB \.\.\. 2 more\nLeft out: 4 of 6 ")
    for size in "2k", "1.5 KiB", "1025":
        same(list(buffer_rows("--min", size)), [a, c])
    drawing = ctl("retained", PATH, "--dot")
    names = dict(re.findall(r'^\t(n\d+) \[label="\w+ (\w+)', drawing, re.M))
    same({(names[x], names[y]) for x, y in re.findall(r"(n\d+) -> (n\d+)", drawing)},
         {("1", hex(a)), ("2", hex(c))} |
         {(hex(x), hex(y)) for x, y in [(a, b), (a, c), (b, c), (c, d)]})


def test_deep_sizes_of_random_graphs():
    dice = random.Random(os.environ.get("SEED", "1"))
    owner, sizes, reach = client(), {}, {}
    for _ in range(15):
        group = []
        for _ in range(12):
            size = 16 << dice.randrange(8)
            buffer = owner.alloc(size)
            children = dice.sample(group[-4:], min(len(group), dice.randrange(3)))
            owner.link(buffer, *children)
            sizes[buffer], reach[buffer] = size, {buffer}.union(*map(reach.get, children))
            group.append(buffer)
        owner.free(*(x for x in group
                     if dice.random() < 0.8 and any(x in reach[y] for y in group if y != x)))
    same({o: row["deep_bytes"] for o, row in buffer_rows("--all").items()},
         {o: sum(map(sizes.get, reached)) for o, reached in reach.items()})


def test_why_gives_every_path():
    owner, a, b, c, d = diamond()
    owner.send(owner.channel(b"queue"), b)
    owner.alloc(KIB)
    first, second = doc("why", PATH, d + 5)["holders"]
    same(sorted(path["offsets"] for path in first["paths"]), sorted([[a, b, c, d], [a, c, d]]))
    has(second, kind="channel", name="queue", paths=[{"offsets": [b, c, d], "buffers_left_out": 0}])
    shows(lines("why", PATH, hex(d)), "is kept by 2 holders", f"^-> {a:#x} -> {c:#x} -> {d:#x}$")
    same(ctl("why", PATH, d, "--dot").count("shallow"), 6)
    shows(ctl("why", PATH, "0x100000", status=NOT_FOUND), "no buffer is in use at offset 0x100000")


def test_deep_graphs_with_countless_paths_are_cut_short():
    owner = client()
    rungs = [owner.alloc(16) for _ in range(1000)]
    for i in range(1, len(rungs)):
        owner.link(rungs[i], *rungs[max(i - 2, 0):i])
    owner.free(*rungs[:-1])
    rows = lines("why", PATH, rungs[0])
    same(len(rows), 8)
    shows(rows, rf"\(\d+ more; see --depth\) -> {rungs[0]:#x}$", "at least 184467440737")
    has(buffer_rows()[rungs[-1]], retained_bytes=16000, deep_bytes=16000)


def test_trim_gives_back_free_ram():
    owner = client()
    # The idle timer takes only whole units of 2 MiB, so it leaves this one alone.
    owner.alloc_touched(MIB)
    owner.free(owner.alloc_touched(MIB))
    has(doc("show", PATH)["totals"], resident_bytes=2 * MIB, free_resident_bytes=MIB)
    result = doc("trim", PATH)
    assert result["trimmed_bytes"] >= MIB and result["resident_bytes"] == MIB, result
    client(PATH + "2", flags=NO_TRIM | NO_CACHE)
    shows(ctl("trim", PATH + "2"), "^Gave back 0 B; .* never to give RAM back")


def test_hostile_text_stays_text_and_metrics_are_valid():
    label = 'a"b\\c\nd\x1b[2J\x7f\x9b\u202eé日'.encode() + b"\xff\xed\xa0\x80\xe2\x82"
    path = FOLDER.encode() + b"/" + label
    pipeline()
    owner = client(path, label=label)
    owner.send(owner.channel(label), owner.alloc(KIB))
    buffer = owner.alloc(MIB)

    text = label.decode(errors="ignore") + "\ufffd" * 6
    pool = doc("show", path)
    same((pool["path"], pool["clients"][0]["label"], pool["channels"][0]["name"]),
         (f"{FOLDER}/{text}", text, text))
    escaped = re.escape(r'a"b\\c\nd\x1b[2J\x7f\u009b\u202eé日')
    for command in (["list"], ["show", path], ["top", "-c1"], ["map", path], ["retained", path],
                    ["why", path, buffer]):
        shows(ctl(*command), escaped)
        doc(*command)
    assert ctl("show", path, env={"LC_ALL": "C"}).isascii()
    shows(ctl("show", path + b"x", status=NOT_FOUND), escaped)

    quoted = re.escape(r'a\"b\\c\nd\\x1b[2J\\x7f\\u009b\\u202eé日')
    drawing = ctl("retained", path, "--dot")
    shows(drawing, quoted)
    assert '"' not in re.sub(r'"([^"\\\n]|\\["\\n])*"', "", drawing), drawing
    shows(metrics(), rf'^poolmem_client_held_bytes{{.*label="{quoted}.*}} {MIB}$',
          rf'^poolmem_pool_used_bytes{{pool="\d+",path="{PATH}"}} {9 * MIB + 64}$',
          r'^poolmem_channel_dropped_total{.*name="frames"} 1$',
          r'^poolmem_account_clients{.*label="camera"} 0$')


def test_graphviz_draws_labels_as_they_are():
    label = r'R&amp;D &#27; <b> "\N" \l 日'
    buffer = client(label=label.encode()).alloc(KIB)
    for command in ["retained", PATH], ["why", PATH, buffer]:
        drawn = run(["dot", "-Tjson"], input=ctl(*command, "--dot").encode(), stdout=PIPE,
                    check=True)
        texts = [step.get("text", "") for node in json.loads(drawn.stdout)["objects"]
                 for step in node["_ldraw_"]]
        shows(texts, re.escape(f' "{label}"') + "$", f"^buffer {buffer:#x}$")


def test_observing_changes_nothing():
    def books():
        folder = f"/sys/kernel/debug/poolmem/{viewer.pool}/"
        return {name: open(folder + name).read() for name in os.listdir(folder)}

    viewer = client(flags=NO_TRIM | NO_CACHE)
    viewer.send(viewer.channel(b"queue"), viewer.alloc_touched(MIB))
    buffer, before = viewer.alloc(KIB), books()
    for command in (["list"], ["show", PATH], ["top", "-c1"], ["map", PATH], ["retained", PATH],
                    ["why", PATH, buffer], ["metrics"]):
        ctl(*command)
    same(books(), before)
    same(len(doc("list")["pools"]), 1)


def test_an_unknown_kind_of_holder():
    """A preloaded library makes the kernel seem to report each channel as a holder of kind 99."""
    how = {"env": {"LD_PRELOAD": os.environ["BUILD"] + "/selftests/guest/poolmemctl/new_kind.so"}}
    owner = client()
    header, plane = owner.alloc(KIB), owner.alloc(2 * MIB)
    owner.link(header, plane)
    owner.free(plane)
    owner.send(owner.channel(b"odd"), header)
    same(doc("show", PATH)["other_holders"], [])
    same(doc("show", PATH, **how)["other_holders"],
         [{"kind": "kind-99", "id": 1, "name": "odd", "held_bytes": KIB,
           "deep_bytes": 2 * MIB + KIB, "retained_bytes": 2 * MIB + KIB}])
    for command in ["show", PATH], ["top", "-c1"]:
        shows(lines(*command, **how), "^kind-99 1 odd 2.0 MiB 2.0 MiB 1.0 KiB$")
    shows(lines("list", **how), '2.0 MiB kind-99 1 "odd"')
    shows(lines("retained", PATH, **how), '^2.0 MiB 2.0 MiB 1.0 KiB kind-99 1 "odd"$')
    shows(lines("why", PATH, plane, **how), "is kept by 1 holder", '^kind-99 1 "odd"$')
    shows(ctl("retained", PATH, "--dot", **how), "kind-99 1 .*lightblue")
    shows(ctl("metrics", **how), '^poolmem_holder_held_bytes.*kind="kind-99".* 1024$')


def test_a_user_sees_only_readable_pools():
    os.chmod(DEVICE, 0o666)
    shows(ctl("list", **NOBODY), "No pools whose files you can read")
    public, secret = client(mode=0o644), client(PATH + "2")
    anonymous, buffer = client(None), public.alloc(KIB)
    same([pool["id"] for pool in doc("list", **NOBODY)["pools"]], [public.pool])
    for name in PATH, public.pool:
        has(doc("show", name, **NOBODY)["clients"][0], held_bytes=KIB, cgroup="/")
        shows(ctl("trim", name, status=DENIED, **NOBODY), f"no permission to write '{PATH}': use")
    for command in (["top", "-c1"], ["map", PATH], ["retained", PATH], ["why", PATH, buffer],
                    ["metrics"]):
        text = ctl(*command, **NOBODY)
        assert PATH + "2" not in text and re.search(f"{PATH}|kept by 1", text), text
    shows(ctl("show", PATH + "2", status=DENIED, **NOBODY), "no permission to read")
    for hidden in secret, anonymous:
        shows(ctl("show", hidden.pool, status=NOT_FOUND, **NOBODY), "root sees them all")
    os.chmod(PATH, 0o666)
    ctl("trim", public.pool, **NOBODY)


def test_a_user_sees_own_anonymous_pools():
    def create(real, effective):
        os.setresuid(real, effective, effective)
        client(None, label=b"mine").alloc(KIB)

    os.chmod(DEVICE, 0o666)
    me = NOBODY["user"]
    with child(lambda: create(me, me)), child(lambda: create(1, 1)), \
            child(lambda: create(me, 1)), child(lambda: create(1, me)):
        mine, *others = sorted(pool["id"] for pool in doc("list")["pools"])
        same([pool["id"] for pool in doc("list", **NOBODY)["pools"]], [mine])
        for command in (["show", mine], ["top", "-c1"], ["retained", mine], ["why", mine, 0],
                        ["metrics", mine]):
            shows(ctl(*command, **NOBODY), "mine")
        for command in "map", "trim":
            ctl(command, mine, **NOBODY)
        for other in others:
            ctl("show", other, status=NOT_FOUND, **NOBODY)


def test_no_access_to_the_device():
    os.chmod(DEVICE, 0o660)
    os.chown(DEVICE, 0, 0)
    shows(ctl("list", status=DENIED, **NOBODY), "no permission to open /dev/poolmem: use sudo")
    os.chown(DEVICE, 0, 44)
    shows(ctl("show", PATH, status=DENIED, **NOBODY), "join the group 'video'")
    os.rename(DEVICE, DEVICE + ".away")
    try:
        shows(ctl("list", status=NO_MODULE), "loaded, but /dev/poolmem is missing")
    finally:
        os.rename(DEVICE + ".away", DEVICE)


def test_mistakes_are_named():
    for message, *arguments in (("no command 'lsit'", "lsit"), ("show needs POOL", "show"),
                                ("not expect 'x'", "list", "x"), ("no option '--jsno'", "--jsno"),
                                ("--limit needs a value", "show", PATH, "--limit"),
                                ("not '-1'", "show", PATH, "-n-1"),
                                ("not '5 apples'", "retained", PATH, "--min=5 apples"),
                                ("not '0'", "top", "-i0"), ("not '0xg'", "why", PATH, "0xg"),
                                ("map does not take --dot", "map", PATH, "--dot"),
                                ("one of --json and --dot", "retained", PATH, "-jg")):
        shows(ctl(*arguments, status=USAGE), message)
    open(PATH, "w").close()
    os.mkfifo(PATH + "2")
    for name, message in ((PATH, "no pool '.*' is open"), (1 << 40, "no pool '.*' is open"),
                          (PATH + "2", "not a regular file"), (PATH + "3", "there is no file")):
        shows(ctl("show", name, status=NOT_FOUND), message)
    shows(ctl("--help"), "^Usage:", "^  why POOL OFFSET")
    with open("/dev/full", "w") as full:
        same(run([TOOL, "list"], stdout=full, stderr=DEVNULL).returncode, FAILED)


def test_module_not_loaded():
    eventually(lambda: run(["rmmod", "poolmem"], stderr=DEVNULL).returncode == 0)
    try:
        shows(ctl("list", status=NO_MODULE), "not loaded: run 'sudo modprobe poolmem'")
        ctl("show", PATH, status=NO_MODULE)
        ctl("--help")
    finally:
        run(["insmod", os.environ["POOLMEM_KO"], *os.environ["MODULE_ARGS"].split()], check=True)


def clean_up(device):
    for each in clients:
        each.close()
    clients.clear()
    for name in set(os.listdir(FOLDER)) - {"poolmemctl"}:
        os.unlink(f"{FOLDER}/{name}")
    os.chmod(DEVICE, device.st_mode)
    os.chown(DEVICE, device.st_uid, device.st_gid)
    eventually(lambda: os.listdir("/sys/kernel/debug/poolmem") == ["summary"])


def main():
    if "POOLMEM_TEST_VM" not in os.environ:
        print("1..0 # SKIP it changes the device's mode and unloads the module")
        return 0

    # A copy, since the build folder may be closed to other users.
    run(["install", "-D", os.environ["BUILD"] + "/poolmemctl", TOOL], check=True, umask=0o022)
    tests = {name[5:]: test for name, test in globals().items() if name.startswith("test_")}
    device, failures = os.stat(DEVICE), 0
    print(f"1..{len(tests)}")
    for number, (name, test) in enumerate(tests.items(), 1):
        try:
            clean_up(device)
            test()
            print("ok", number, name)
        except Exception:
            from traceback import format_exc
            print("#", format_exc().strip().replace("\n", "\n# "))
            print("not ok", number, name)
            failures += 1
    clean_up(device)
    run(["rm", "-r", FOLDER], check=True)
    return int(failures > 0)


sys.exit(main())
