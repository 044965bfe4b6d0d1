"""The menu and the message bar, with real pip and a stand-in for QGIS's main window.

`make first-map` goes the same way in the desktop program, with the real packages.
"""

import sys
import time
from importlib.metadata import version
from unittest.mock import Mock

import pytest
from qgis.core import QgsProject, QgsSettings
from qgis.gui import QgsMessageBar
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QApplication, QMenu, QMessageBox, QPushButton
from wheels import offer_only, write_wheel

from standwise.core.environment.packages import PACKAGES, Package
from standwise.desktop import installer
from standwise.desktop.example import Example
from standwise.desktop.menu import Menu


class Desktop:
    def __init__(self, folder):
        self.bar, self.plugins, self.folder = QgsMessageBar(), QMenu(), folder
        self.iface = Mock(
            messageBar=lambda: self.bar, pluginMenu=lambda: self.plugins, mainWindow=lambda: None
        )
        self.menu = None

    def start(self):
        if self.menu:
            self.menu.remove()
        self.menu = Menu(self.iface, QIcon(), self.folder)

    @property
    def text(self):
        return self.bar.currentItem().text() if self.bar.currentItem() else ""

    @property
    def buttons(self):
        return {each.text(): each for each in self.bar.currentItem().findChildren(QPushButton)}

    def choose(self, label):
        (menu,) = self.plugins.actions()
        next(each for each in menu.menu().actions() if each.text() == label).trigger()

    def wait(self):
        while self.menu._jobs.busy:
            QApplication.processEvents()
            time.sleep(0.02)


@pytest.fixture
def desktop(provider, tmp_path):
    desktop = Desktop(tmp_path / "packages")
    yield desktop
    desktop.menu.remove()
    assert not desktop.plugins.actions()
    QgsProject.instance().clear()
    QgsSettings().remove("standwise")


@pytest.fixture
def wheels(tmp_path, monkeypatch):
    """A QGIS that lacks the package `elm`, and whose user agrees to what is asked."""
    monkeypatch.setitem(PACKAGES, "elm", Package("elm", "elm", "1.0", "tests"))
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(QMessageBox, "exec", lambda box: box.defaultButton().click())
    monkeypatch.setattr(installer, "QGIS_MODULES", ())
    monkeypatch.setattr(Example, "rehearse", Mock(side_effect=lambda then: then()))
    return offer_only(tmp_path / "wheels", monkeypatch)


def test_a_complete_qgis_starts_in_silence_and_the_menu_shows_the_example(desktop):
    desktop.start()
    assert desktop.text == ""
    desktop.choose("Run the example")
    desktop.wait()
    assert list(desktop.buttons) == ["Open the report"]
    (shown,), _ = desktop.iface.setActiveLayer.call_args
    plots, *_, lowest = QgsProject.instance().layerTreeRoot().checkedLayers()
    assert plots.name() == "Simulated plots" and lowest is shown
    assert shown.dataProvider().bandStatistics(1).mean == pytest.approx(184, rel=0.1)
    assert shown.renderer().type() == "singlebandpseudocolor"


def test_installing_leads_on_to_the_example(desktop, wheels):
    write_wheel(wheels, "elm", "1.0")
    desktop.start()
    assert "elm" in desktop.text
    desktop.buttons["Install"].click()
    desktop.wait()
    assert PACKAGES["elm"].fault() == "" and Example.rehearse.call_count == 1
    assert list(desktop.buttons) == ["Run the example"]


def test_nothing_is_installed_without_consent(desktop, wheels, monkeypatch):
    monkeypatch.setattr(QMessageBox, "exec", lambda box: box.reject())
    desktop.start()
    desktop.buttons["Install"].click()
    assert not desktop.menu._jobs.busy and "Install" in desktop.buttons


def test_a_failure_offers_the_cure_and_the_command(desktop, wheels, monkeypatch):
    desktop.start()
    desktop.buttons["Install"].click()
    desktop.wait()
    assert desktop.text.startswith("Nothing was installed. The packages cannot be downloaded")
    monkeypatch.setattr(QMessageBox, "information", Mock())
    desktop.buttons["Read all"].click()
    assert "HTTPS_PROXY" in QMessageBox.information.call_args.args[2]
    desktop.buttons["Copy command"].click()
    assert f'"elm>=1.0" "numpy=={version("numpy")}"' in QApplication.clipboard().text()
    assert "Run this command" in desktop.text


def test_replacing_a_loaded_package_goes_on_after_one_restart(desktop, wheels):
    write_wheel(wheels, "elm", "1.0", requires=["pluggy>=99"])
    write_wheel(wheels, "pluggy", "99.0")
    desktop.start()
    desktop.buttons["Install"].click()
    desktop.wait()
    assert "Restart QGIS" in desktop.text and PACKAGES["elm"].fault() == "missing"
    installer.activate(desktop.folder)
    desktop.start()
    assert list(desktop.buttons) == ["Run the example"]
    desktop.start()
    assert desktop.text == "" and Example.rehearse.call_count == 1


@pytest.mark.parametrize("stop", ["cancel", "unload"])
def test_a_stopped_installation_leaves_nothing(desktop, wheels, stop):
    write_wheel(wheels, "elm", "1.0")
    desktop.start()
    desktop.buttons["Install"].click()
    desktop.buttons["Cancel"].click() if stop == "cancel" else desktop.start()
    desktop.wait()
    assert not list(desktop.folder.glob("*")) and not Example.rehearse.called
