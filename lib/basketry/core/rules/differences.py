"""The report imports the level from here."""

from basketry.core.chance import LEVEL as LEVEL
