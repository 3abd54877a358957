"""Each lesson's content: the frames that its views draw, its scenes, its math and its script."""
