import pytest

from tests.cases import check

MARK = "  #! delete-not-cascaded warning"
MODELS = """
from sqlalchemy import Column, ForeignKey, Integer, delete
from sqlalchemy.orm import backref, declarative_base, relationship
Base = declarative_base()
class Post(Base):
    __tablename__ = "posts"
    id = Column(Integer, primary_key=True)
    {relation}
class Comment(Base):
    __tablename__ = "comments"
    id = Column(Integer, primary_key=True)
    post_id = Column(ForeignKey("posts.id"{rule})){key_mark}
    {reverse}
def delete_post(session, post_id):
    {body}
"""
CASCADE, ON_DELETE = (
    "comments = relationship('Comment', cascade='all, delete-orphan')",
    ", ondelete='CASCADE'",
)
ONE = "session.delete(session.get(Post, post_id))"
BULK = "session.query(Post).filter_by(id=post_id).delete()"
CLEAN = "session.execute(delete(Comment).where(Comment.post_id == post_id))\n    "


def sqlalchemy(relation="", rule="", key_mark="", reverse="", body="pass"):
    return MODELS.format(relation=relation, rule=rule, key_mark=key_mark, reverse=reverse, body=body)


@pytest.mark.parametrize(
    ("base", "head"),
    [
        (sqlalchemy(rule=ON_DELETE), sqlalchemy(key_mark=MARK)),
        (sqlalchemy(CASCADE), sqlalchemy(CASCADE.replace("all, delete-orphan", "save-update") + MARK)),
        (sqlalchemy(body=CLEAN + ONE), sqlalchemy(body=ONE + MARK)),
        (sqlalchemy(), sqlalchemy(body=ONE + MARK)),
        (sqlalchemy(CASCADE, body=ONE), sqlalchemy(CASCADE, body=BULK + MARK)),
        (sqlalchemy(CASCADE), sqlalchemy(CASCADE, body=ONE)),
        (sqlalchemy(), sqlalchemy(body=CLEAN + BULK)),
        (sqlalchemy(body=CLEAN + ONE), sqlalchemy(CASCADE, body=ONE)),
        (sqlalchemy(CASCADE, body=ONE), sqlalchemy(body=CLEAN + ONE)),
        (
            sqlalchemy(CASCADE),
            sqlalchemy("comments = relationship('Comment', passive_deletes=True)", ON_DELETE),
        ),
        (
            sqlalchemy(CASCADE),
            sqlalchemy(reverse="post = relationship(Post, backref=backref('comments', cascade='all'))"),
        ),
    ],
)
def test_sqlalchemy(base, head):
    check("delete-not-cascaded", f"-- base: blog.py --{base}-- head: blog.py --{head}")


@pytest.mark.parametrize("rule", ["DO_NOTHING)" + MARK, "PROTECT)  #! delete-not-cascaded note"])
def test_django(rule):
    text = """
from django.db import models
class Post(models.Model): ...
class Comment(models.Model):
    post = models.ForeignKey(Post, on_delete=models.{}
"""
    base, head = text.format("CASCADE)"), text.format(rule)
    check("delete-not-cascaded", f"-- base: blog/models.py --{base}-- head: blog/models.py --{head}")


SCHEMA = "CREATE TABLE posts (id INT);\nCREATE TABLE comments (post_id INT REFERENCES posts (id){});{}\n"
POSTS = "db.execute('DELETE FROM posts WHERE id = ?', (post_id,))"
COMMENTS = "db.execute('DELETE FROM comments WHERE post_id = ?', (post_id,))\n    "


def plain(side, body, schema="", before=""):
    code = f"{before}def delete_post(db, post_id):\n    {body}\n"
    return f"-- {side}: schema.sql --\n{schema}-- {side}: store.py --\n{code}"


@pytest.mark.parametrize(
    "text",
    [
        plain("base", COMMENTS + POSTS) + plain("head", POSTS + MARK),
        plain("base", "pass", SCHEMA.format("", "")) + plain("head", POSTS + MARK, SCHEMA.format("", "")),
        plain("base", POSTS, SCHEMA.format(" ON DELETE CASCADE", ""))
        + plain("head", POSTS, SCHEMA.format("", MARK)),
        plain("base", COMMENTS + POSTS, SCHEMA.format("", ""))
        + plain("head", POSTS, SCHEMA.format(" ON DELETE CASCADE", "")),
        plain("base", COMMENTS + POSTS)
        + plain(
            "head", "wipe(db, post_id)\n    " + POSTS, before=f"def wipe(db, post_id):\n    {COMMENTS}\n"
        ),
        plain("base", "db.comments.pop(post_id, None)\n    del db.posts[post_id]", before="comments = {}\n")
        + plain("head", "del db.posts[post_id]" + MARK, before="comments = {}\n"),
    ],
)
def test_without_an_orm(text):
    check("delete-not-cascaded", text)
