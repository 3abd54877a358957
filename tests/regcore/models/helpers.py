def list_note_kinds(fit):
    return [note.kind for note in fit.notes]
