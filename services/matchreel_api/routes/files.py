"""The signed links of a folder that stands in for S3."""

from flask import Blueprint, Response, request, send_file

from matchreel_store.errors import NotFound
from matchreel_store.objects import objects
from matchreel_store.objects.folder import LINK_PATH, FolderObjects
from matchreel_store.objects.protocol import PartSlot
from matchreel_store.uploads import check_size

links = Blueprint("files", __name__)


def _folder() -> FolderObjects:
    if not isinstance(folder := objects(), FolderObjects):
        raise NotFound("this service keeps its files in S3")
    return folder


@links.put(f"{LINK_PATH}<token>")
def receive(token: str) -> Response:
    link = _folder().read_link(token, "PUT")
    number, offset, size = link["slot"]
    # A sender that is cut off looks like one that has finished, but for the length that it announced.
    if size is None and (size := request.content_length) is not None:
        check_size("the file", size)
    _folder().receive_part(link["key"], PartSlot(number, offset, size), request.stream)
    return Response()


@links.get(f"{LINK_PATH}<token>")
def send(token: str) -> Response:
    link = _folder().read_link(token, "GET")
    if not _folder().has(link["key"]):
        raise NotFound("the file has been deleted")
    # As an attachment, so that no upload can run as a page of this site. Players ignore that.
    return send_file(_folder().location(link["key"]), as_attachment=True, download_name=link["filename"])
