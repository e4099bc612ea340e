"""A scoring service, with linclass and scikit-learn behind the same FastAPI route.

By default it starts on loopback, sends itself requests and prints their latencies. With --serve
it keeps running. Needs fastapi, uvicorn, httpx and scikit-learn.

The model classifies the UCI handwritten digits (E. Alpaydin and C. Kaynak).
"""

import argparse
import socket
import threading
import time
from typing import Literal

import httpx
import numpy as np
import uvicorn
from fastapi import FastAPI, HTTPException
from numpy.typing import NDArray
from pydantic import BaseModel
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression

import linclass as lc

HOST = "127.0.0.1"
ENGINES = ("linclass", "sklearn")
WARM_UP_REQUESTS = 20


class Image(BaseModel):
    pixels: list[float]


class Answer(BaseModel):
    label: int
    scoring_microseconds: float


def create_app(estimator: LogisticRegression) -> FastAPI:
    models = {"linclass": lc.from_sklearn(estimator), "sklearn": estimator}
    app = FastAPI()

    # Scoring one row takes less time than handing it to a thread, so the route is async.
    @app.post("/predict/{engine}")
    async def predict(engine: Literal["linclass", "sklearn"], image: Image) -> Answer:
        X = np.array([image.pixels])
        started = time.perf_counter()
        try:
            labels = models[engine].predict(X)
        except ValueError as error:
            raise HTTPException(422, str(error)) from None
        elapsed = time.perf_counter() - started
        return Answer(label=int(labels[0]), scoring_microseconds=elapsed * 1e6)

    return app


def measure(client: httpx.Client, images: NDArray[np.float64], requests: int) -> None:
    """The engines take turns, so that both meet the same conditions."""
    times: dict[str, list[tuple[float, float]]] = {engine: [] for engine in ENGINES}
    agreements = []
    for image in np.resize(images, (WARM_UP_REQUESTS + requests, images.shape[1])):
        labels = set()
        for engine in ENGINES:
            started = time.perf_counter()
            response = client.post(f"/predict/{engine}", json={"pixels": image.tolist()})
            round_trip = (time.perf_counter() - started) * 1e6
            answer = Answer(**response.raise_for_status().json())
            times[engine].append((answer.scoring_microseconds, round_trip))
            labels.add(answer.label)
        agreements.append(len(labels) == 1)

    print(f"The engines agree on {sum(agreements[WARM_UP_REQUESTS:])} of {requests} images.")
    print(f"{'microseconds':12}{'scoring':>18}{'whole request':>18}")
    print(" " * 12 + f"{'median':>9}{'p99':>9}" * 2)
    for engine in ENGINES:
        figures = np.percentile(times[engine][WARM_UP_REQUESTS:], [50, 99], axis=0).T.ravel()
        print(f"{engine:12}" + "".join(f" {figure:8.1f}" for figure in figures))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--serve", type=int, metavar="PORT", help="keep serving on this port")
    parser.add_argument("--requests", type=int, default=3000, help="how many for each engine")
    options = parser.parse_args()
    if options.requests < 1:
        parser.error("--requests must be at least 1")

    pixels, digits = load_digits(return_X_y=True)
    app = create_app(LogisticRegression(max_iter=2000).fit(pixels, digits))
    if options.serve is not None:
        uvicorn.run(app, host=HOST, port=options.serve)
        return

    with socket.create_server((HOST, 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        address = f"http://{HOST}:{listener.getsockname()[1]}"
        try:
            with httpx.Client(base_url=address, trust_env=False, timeout=60) as client:
                measure(client, pixels, options.requests)
        finally:
            server.should_exit = True
            thread.join()


if __name__ == "__main__":
    main()
