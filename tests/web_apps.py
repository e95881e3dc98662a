"""Small applications, one for each framework, to which a test adds or in which it edits a route."""

import pytest

FLASK = """
-- shop/__init__.py --
-- shop/models.py --
from flask_sqlalchemy import SQLAlchemy
db = SQLAlchemy()
class User(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    email = db.Column(db.String, unique=True)
    reviews = db.relationship("Review")
    def check_password(self, password):
        return bool(password)
class Review(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    user_id = db.Column(db.ForeignKey("user.id"))
    text = db.Column(db.Text)
    votes = db.Column(db.Integer)
    def editable_by(self, user):
        return self.user_id == user.id
class Genre(db.Model):
    id = db.Column(db.Integer, primary_key=True)
    name = db.Column(db.String, unique=True)
-- shop/store.py --
import sqlite3
conn = sqlite3.connect("shop.db")
conn.execute("CREATE TABLE carts (id INTEGER PRIMARY KEY, owner_id INTEGER, note TEXT)")
-- shop/main.py --
from flask import Flask
from shop import views
def create_app():
    app = Flask(__name__)
    app.register_blueprint(views.bp, url_prefix="/shop")
    return app
-- VIEWS: shop/views.py --
import os, re, shlex, subprocess
from functools import wraps
from pathlib import Path
from flask import Blueprint, abort, g, jsonify, redirect, request, send_file, session, url_for
from flask.views import MethodView
from flask_login import current_user, login_required
from sqlalchemy import text
from shop.models import Genre, Review, User, db
from shop.store import conn
bp = Blueprint("shop", __name__)
@bp.put("/theme")
@login_required
def set_theme():
    return "", 204
"""

FASTAPI = """
-- api/__init__.py --
-- api/models.py --
from sqlmodel import Field, SQLModel
class User(SQLModel, table=True):
    id: int = Field(primary_key=True)
    is_superuser: bool = False
class Plant(SQLModel, table=True):
    id: int = Field(primary_key=True)
    owner_id: int = Field(foreign_key="user.id")
    name: str
-- api/deps.py --
from typing import Annotated
from fastapi import Depends, HTTPException, status
from fastapi.security import OAuth2PasswordBearer
from sqlmodel import Session
from api.models import User
scheme = OAuth2PasswordBearer("token")
def get_db():
    yield Session()
Db = Annotated[Session, Depends(get_db)]
def whoever(db: Db, token: str = Depends(scheme)) -> User:
    return db.get(User, token)
Caller = Annotated[User, Depends(whoever)]
def boss(user: Caller):
    if not user.is_superuser:
        raise HTTPException(status.HTTP_403_FORBIDDEN)
-- api/main.py --
from fastapi import FastAPI
from api.views import router
app = FastAPI()
app.include_router(router, prefix="/v1")
-- VIEWS: api/views.py --
import enum, subprocess
from typing import Annotated, Literal
from fastapi import APIRouter, Depends, Header, HTTPException, Query, Request, UploadFile
from fastapi.responses import FileResponse, JSONResponse
from pydantic import BaseModel, Field
from sqlalchemy import delete, select, text, update
from api.deps import Caller, Db, boss
from api.models import Plant, User
router = APIRouter()
@router.put("/theme")
def set_theme(user: Caller):
    return {}
"""

DJANGO = """
-- site/settings.py --
DATABASES = {"default": {}}
MIDDLEWARE = ["django.contrib.auth.middleware.AuthenticationMiddleware"]
-- club/__init__.py --
-- club/models.py --
from django.conf import settings
from django.db import models
class Team(models.Model):
    captain = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE)
    name = models.CharField()
class Match(models.Model):
    team = models.ForeignKey(Team, models.CASCADE)
    state = models.CharField()
class Pitch(models.Model):
    name = models.CharField(unique=True)
-- club/forms.py --
from django import forms
from rest_framework import serializers
from club.models import Team
class TeamForm(forms.ModelForm):
    class Meta:
        model = Team
class TeamSerializer(serializers.ModelSerializer):
    class Meta:
        model = Team
-- VIEWS: club/urls.py --
from django.contrib.admin.views.decorators import staff_member_required
from django.contrib.auth.decorators import login_required, permission_required
from django.contrib.auth.mixins import LoginRequiredMixin, UserPassesTestMixin
from django.core.exceptions import PermissionDenied
from django.core.mail import send_mail
from django.db import connection, transaction
from django.http import HttpResponse, HttpResponseForbidden, JsonResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import include, path
from django.utils.decorators import method_decorator
from django.views import View, generic
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST
from rest_framework import generics, permissions, routers, viewsets
from rest_framework.decorators import action, api_view, permission_classes
from rest_framework.response import Response
from club.forms import TeamForm, TeamSerializer
from club.models import Match, Pitch, Team
@login_required
@require_POST
def set_theme(request):
    return HttpResponse()
router = routers.DefaultRouter()
urlpatterns = [path("theme/", set_theme), path("api/", include(router.urls))]
"""


_APPS = {"flask": FLASK, "fastapi": FASTAPI, "django": DJANGO}


def cases(**tables):
    """Parameters for a test, from a table of cases for each application.

    A case begins with a line `## what it shows`, and its code is appended to the application's views.
    A line `#> then` parts the code before the patch from the code after it.
    """
    found = []
    for app, table in tables.items():
        shared, _, views = _APPS[app].partition("-- VIEWS: ")
        for case in table.split("\n## ")[1:]:
            name, _, code = case.partition("\n")
            old, _, new = code.rpartition("#> then\n")
            text = f"{shared}-- base: {views}{old}\n-- head: {views}{new}\n"
            found.append(pytest.param(text, id=f"{app}: {name}"))
    return found
