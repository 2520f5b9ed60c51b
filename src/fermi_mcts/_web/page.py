"""The page's own routes. They are not public, and change with it."""

import hashlib
from typing import Annotated, TypedDict

from fastapi import APIRouter, Body, Depends, Header, Query, Request, Response
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool

from fermi_mcts._api import Estimate, parse_run, working
from fermi_mcts._api.estimates import Progress
from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._export.formats import Kind, rendered
from fermi_mcts._practice import review
from fermi_mcts._record import Record
from fermi_mcts._sheet import Index, read_sheet, write_sheet
from fermi_mcts._tables import decode
from fermi_mcts._text import one_line
from fermi_mcts._web.api import attachment
from fermi_mcts._web.draft import PageDraft
from fermi_mcts._web.indexes import with_member_replaced, without_index
from fermi_mcts._web.jobs import Order, job_for
from fermi_mcts._web.model_queue import Fields, LiveAnswer, ModelQueue
from fermi_mcts._web.pasting import Paste, Pasted, pasted
from fermi_mcts._web.reading import read, with_sheet
from fermi_mcts._web.results import run_of
from fermi_mcts._web.routes import on_route, with_run
from fermi_mcts._web.store import PAGE, ListEntry, Store, Version, data_folder
from fermi_mcts._web.uploads import Uploads
from fermi_mcts._web.view import view_of


class Reshaped(Record):
    draft: PageDraft
    said: str = ""


class FeedbackView(TypedDict):
    said: tuple[str, ...]
    hints: tuple[str, ...]
    comparison: tuple[str, ...]
    """This and `ours` give the answer away, so the page shows them only when asked to."""
    ours: list[tuple[str, str, str]]


def feedback_on(draft: PageDraft) -> FeedbackView:
    if (run := draft.run) is None:
        raise InputError("There is no answer of ours to check this against yet.")
    found = review(run, read(draft).sheet)
    return FeedbackView(
        said=found.checks,
        hints=found.hints,
        comparison=found.sentences,
        ours=[(each.sign, each.name, each.amount) for each in working.arithmetic(run)],
    )


SHORTEST_KEY = 32

page = APIRouter(prefix="/page", include_in_schema=False)


async def _owner(request: Request, browser_key: Annotated[str, Header()] = "") -> str:
    """Whose estimates these are. With a token there may be several users, one to a browser."""
    if not request.app.state.is_shared:
        return "local"
    if len(browser_key) < SHORTEST_KEY:
        raise InputError("This request lacks its browser's key. Reload the page.")
    return hashlib.sha256(browser_key.encode()).hexdigest()[:32]


async def _content(request: Request) -> bytes:
    return await request.body()


def _store() -> Store:
    return Store(data_folder() / "estimates.sqlite")


Owner = Annotated[str, Depends(_owner)]
Kept = Annotated[Store, Depends(_store)]


def _uploads(owner: Owner, store: Kept) -> Uploads:
    return Uploads(store.path.parent / "uploads" / owner)


Files = Annotated[Uploads, Depends(_uploads)]
Content = Annotated[bytes, Depends(_content)]
FileName = Annotated[str, Query(max_length=255)]
Id = Annotated[str, Body(embed=True, pattern=r"^[0-9a-f]{12}$")]


@page.post("/view")
def view(draft: PageDraft) -> Response:
    return JSONResponse(view_of(draft))


@page.post("/route")
def route(draft: PageDraft, index: int) -> Reshaped:
    return Reshaped(draft=on_route(draft, index))


@page.post("/index/remove")
def remove_index(draft: PageDraft, key: str) -> Reshaped:
    reading = read(draft)
    after, said = without_index(reading.draft, reading.sheet, key)
    return Reshaped(draft=after, said=said)


@page.post("/member/replace")
def replace_member(draft: PageDraft, old: str, new: str = "") -> Reshaped:
    return Reshaped(draft=with_member_replaced(read(draft).draft, old, new))


@page.post("/paste")
def paste(paste: Paste) -> Pasted:
    try:
        return pasted(paste)
    except InputError as error:
        raise InputError(f"Nothing was pasted. {error}") from error


@page.post("/feedback")
def feedback(draft: PageDraft) -> Response:
    return JSONResponse(feedback_on(draft))


@page.post("/job")
async def job(order: Order, files: Files, request: Request) -> Response:
    queue: ModelQueue = request.app.state.queue
    job = await run_in_threadpool(job_for, queue, order, files)

    def so_far(progress: Progress | None) -> Fields:
        draft = progress and job.so_far(progress)
        rows = (
            progress.rows if progress and order.kind == "ask" and not order.draft.practice else ()
        )
        return {"draft": draft and draft.model_dump(), "rows": rows}

    def finished(run: Estimate) -> Fields:
        return {"draft": job.finished(run).model_dump(), "changes": job.changes(run)}

    return LiveAnswer(queue, job.work, so_far, finished)


@page.post("/import")
def import_file(name: FileName, content: Content) -> PageDraft:
    """Takes a sheet's or a run's bytes as they were saved."""
    name = one_line(name)
    try:
        text = decode(content, "It")
        if text.lstrip().startswith("{"):
            return with_run(PageDraft(), parse_run(content, "It"))
        if (sheet := read_sheet(text)).lines:
            return with_sheet(PageDraft(), sheet)
        raise InputError("It has no lines.")
    except FermiError as error:
        raise InputError(f"{name} cannot be opened as a sheet or a saved run. {error}") from error


@page.post("/download/{kind}")
def download(kind: Kind, draft: PageDraft) -> Response:
    """The sheet's text can be had whatever is wrong with it. The rest need an answer."""
    reading = read(draft)
    try:
        content = rendered(run_of(reading), kind)
    except InputError as error:
        if kind != "fermi":
            raise InputError(f"Mend the sheet first, or download it as text. {error}") from error
        typed = (
            Index(name=e.name, members=(e.text,)) for e in draft.indexes if e.key in reading.faults
        )
        indexes = (*reading.sheet.indexes, *typed)
        content = write_sheet(reading.sheet.model_copy(update={"indexes": indexes})).encode()
    return attachment(content, kind, draft.title or draft.asked or draft.question)


@page.post("/estimates/list")
def list_estimates(
    owner: Owner,
    store: Kept,
    search: Annotated[str, Body(max_length=200)] = "",
    most: Annotated[int, Body(ge=1, le=100_000)] = PAGE,
) -> list[ListEntry]:
    return store.listed(owner, search, most)


@page.post("/estimates/open")
def open_estimate(owner: Owner, store: Kept, id: Id) -> Version:
    return store.open(owner, id)


@page.post("/estimates/save")
def save_estimate(owner: Owner, store: Kept, version: Version) -> str:
    return store.save(owner, version)


@page.post("/estimates/delete")
def delete_estimate(owner: Owner, store: Kept, id: Id) -> None:
    store.delete(owner, id)


@page.post("/estimates/restore")
def restore_estimate(owner: Owner, store: Kept, id: Id) -> None:
    store.restore(owner, id)


@page.post("/bin/list")
def list_bin(owner: Owner, store: Kept, files: Files) -> dict[str, list[ListEntry]]:
    return {"estimates": store.in_bin(owner), "files": files.in_bin()}


@page.post("/bin/empty")
def empty_bin(owner: Owner, store: Kept, files: Files) -> None:
    store.empty_bin(owner)
    files.empty_bin()


@page.post("/files/list")
def list_files(files: Files) -> dict[str, list[str]]:
    return {"names": files.names, "notices": files.notices}


@page.post("/files/add")
def add_file(files: Files, name: FileName, content: Content) -> None:
    files.add(one_line(name), content)


@page.post("/files/remove")
def remove_file(files: Files, name: FileName) -> None:
    files.remove(name)


@page.post("/files/restore")
def restore_file(files: Files, id: Annotated[str, Body(embed=True)]) -> None:
    files.restore(id)
