"""P(X) beside its polar."""

from itertools import islice
from typing import Any

import numpy
from mpl_toolkits.mplot3d.art3d import Poly3DCollection
from scipy.spatial import ConvexHull

from pcoh.errors import PcohError
from pcoh.model.generators import extreme_points
from pcoh.model.points import Point, show_point
from pcoh.model.spaces import Space
from pcoh.plots.canvas import BLUE, ORANGE, Picture, legible


def polars(space: Space) -> Picture:
    web = list(islice(space.web, 4))
    if len(web) not in (2, 3):
        raise PcohError(f"only a web of two or three points can be drawn, and that of {space} is not one")
    sides = [[[x[a] for a in web] for x in extreme_points(each)] for each in (space, space.dual)]
    reach = 1.25 * float(max(max(map(max, vertices)) for vertices in sides))
    picture = Picture(7, 3.7, "P(X) beside its polar")
    for index, (vertices, title, colour) in enumerate(zip(sides, ("P(X)", "P(X)$^⊥$"), (BLUE, ORANGE), strict=True)):
        if len(web) == 2:
            axes = picture.panel(1, 2, index + 1, aspect="equal")
            _polygon(axes, vertices, colour)
        else:
            axes = picture.add_subplot(1, 2, index + 1, projection="3d")
            _polyhedron(axes, vertices, colour)
        _scale(axes, web, reach)
        axes.set_title(title, fontsize=11)
    picture.suptitle(f"X = {legible(str(space))}".replace("^⊥", "$^⊥$"), fontsize=11)
    return picture


def _scale(axes: Any, web: list[Point], reach: float) -> None:
    for name, point in zip("xyz", web, strict=False):
        axes.set(**{f"{name}lim": (0, reach), f"{name}label": legible(show_point(point), 20)})
    axes.locator_params(nbins=3)


def _polygon(axes: Any, vertices: list[list[Any]], colour: str) -> None:
    points = numpy.array(vertices, dtype=float)
    axes.fill(*points[ConvexHull(points).vertices].T, facecolor=colour + "55", edgecolor=colour, linewidth=1.5)
    for (x, y), point in zip(vertices, points, strict=True):
        if x or y:
            axes.plot(*point, "o", color=colour, markersize=4, clip_on=False)
            axes.annotate(legible(f"({x}, {y})", 24), point, (4, 4), textcoords="offset points", fontsize=9)


def _polyhedron(axes: Any, vertices: list[list[Any]], colour: str) -> None:
    points = numpy.array(vertices, dtype=float)
    faces = []
    # The hull comes as triangles. Those in one plane make one face, whose corners are put in order around it.
    for plane in numpy.unique(ConvexHull(points).equations.round(9), axis=0):
        corners = points[abs(points @ plane[:3] + plane[3]) < 1e-7]
        spokes = corners - corners.mean(axis=0)
        angles = numpy.arctan2(spokes @ numpy.cross(plane[:3], spokes[0]), spokes @ spokes[0])
        faces.append(corners[angles.argsort()])
    axes.add_collection3d(Poly3DCollection(faces, facecolor=colour + "33", edgecolor=colour, linewidth=1.2))
    axes.scatter(*points.T, color=colour, s=12, depthshade=False)
    axes.view_init(elev=22, azim=28)
    axes.set_box_aspect((1, 1, 1), zoom=0.85)
