"""Uneven light: finding the smooth field that a picture's classes lie under."""
