"""A Faust app as its manual would have one write it: `python plain_faust.py BROKERS TOPIC CASE`.

It reads four records, of which the second is the awkward one, and prints the numbers of those that it finished.
"""

import asyncio
import itertools
import sys

import faust


async def rebalance_until_records_are_skipped(app, topic):
    """Nothing is acked, so each rebalance should bring record 0 again. The loss is a race, hence the varied pauses."""
    seen = asyncio.Queue()

    @app.agent(topic)
    async def agent(stream):
        async for number in stream.noack():
            seen.put_nowait(number)

    await app.start()
    thread = app.consumer._thread
    for last, pause in enumerate(itertools.cycle([1.1, 1.3, 0.9, 0.5, 1.5, 0.1]), 4):
        await topic.send(value=last)
        numbers = [await seen.get()]
        while numbers[-1] != last:
            numbers.append(await seen.get())
        if 0 not in numbers:
            print("skipped", flush=True)
        await asyncio.sleep(pause)
        generation = app.consumer_generation_id
        thread.thread_loop.call_soon_threadsafe(thread._consumer._coordinator.request_rejoin)
        while generation == app.consumer_generation_id or app.rebalancing:  # noqa: ASYNC110
            await asyncio.sleep(0.05)


async def main(brokers, name, case):
    app = faust.App(
        name,
        broker=f"kafka://{brokers}",
        web_enabled=False,
        topic_disable_leader=True,
        topic_allow_declare=False,
        broker_commit_interval=0.2,
        stream_recovery_delay=0.5,
        stream_wait_empty=False,
        value_serializer="json",
        loop=asyncio.get_running_loop(),
    )
    if case == "rebalanced":
        await rebalance_until_records_are_skipped(app, app.topic(name))
    output = app.topic(f"{name}.out")
    reached = asyncio.Event()

    @app.agent(app.topic(name), concurrency=4 if case == "out_of_order" else 1)
    async def agent(stream):
        async for number in stream:
            if number == 1:
                reached.set()
                if case == "raises":
                    raise ValueError
                if case == "too_big":
                    await output.send(value="x" * 2_000_000)
                if case in ("out_of_order", "stopped"):
                    await asyncio.Event().wait()
            print(number, flush=True)

    await app.start()
    if case == "stopped":
        await reached.wait()
        await app.stop()
    await asyncio.sleep(600)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
