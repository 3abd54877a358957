"""The buttons that open scenes, and the banner that asks for a prediction before it shows the answer."""

import streamlit as st

from regview.activities.scene_state import SKIPPED_INDEX, SceneState
from regview.activities.schema import Scene
from regview.formatting import escape_markdown
from regview.widgets.messages import show_message


def show_scene_buttons(state: SceneState) -> None:
    """Show the "Try this" section, with one button for each scene of `state`."""
    st.header("Try this", anchor=False)
    with st.container(horizontal=True):
        for scene in state.scenes:
            st.button(escape_markdown(scene.title), key=f"scene.{scene.id}", on_click=state.open_scene, args=[scene])


def show_scene_banner(state: SceneState) -> None:
    """Show the question of the open scene of `state`, or its feedback once it is answered."""
    scene = state.current
    if not scene:
        return
    chosen_index = state.chosen_index
    with st.container(key="banner", horizontal=True, vertical_alignment="center", gap="xsmall"):
        if chosen_index is None:
            show_message(f"Predict: {scene.ask}")
            for index, option in enumerate(scene.options):
                st.button(escape_markdown(option), key=f"option.{index}", on_click=state.choose_option, args=[index])
        else:
            show_message(_format_feedback(scene, chosen_index))
        st.button("Close", type="tertiary", on_click=state.close_scene)


def _format_feedback(scene: Scene, chosen_index: int) -> str:
    verdicts = {scene.right_index: "Right", SKIPPED_INDEX: "The answer"}
    return f"{verdicts.get(chosen_index, 'Not quite. The answer')}: “{scene.right.rstrip('.')}.” {scene.why}"
