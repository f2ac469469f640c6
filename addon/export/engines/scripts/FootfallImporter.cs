// SPDX-License-Identifier: MIT
// Applies Footfall sidecars in Unity. Keep it anywhere under Assets, and each sidecar beside its model.
// Several copies may be in one project: each has its own namespace, and a second pass changes nothing.
//
// Sets a Generic rig with its root, keeps the IK targets and every key, and sets loops, additive references, events
// and the collider. Markers and events call FootfallEvent(string name) on the Animator's GameObject, if it has that
// method. Your own events, curves, masks, split clips and changed settings are kept.

#if UNITY_EDITOR
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using UnityEditor;
using UnityEngine;

namespace Footfall.Copy
{
    public class FootfallImporter : AssetPostprocessor
    {
        const int Version = 1;
        const string Format = "footfall-sidecar", Function = "FootfallEvent", Hull = "FootfallCollider";
        // The intParameter of the events that this script made, which tells them from yours.
        const int Ours = 0xF007;

        [Serializable] public class Mark { public string name; public float phase; }
        [Serializable] public class Additive { public string reference, reference_clip; }
        [Serializable] public class Shape { public float[] positions; public int[] indices; }
        [Serializable] public class Clip { public string name; public bool loop; public int import_fps; public Additive additive; public Mark[] markers, events; }
        [Serializable] public class Sidecar { public string format, root; public int version, fps; public bool root_motion; public Shape collider; public Clip[] clips; }

        // What the last import set, kept as one of the importer's extraUserProperties, which other tools
        // can share. A value that differs from it is your change.
        [Serializable] public class Applied { public string take; public float lastFrame; public bool loop, additive; }
        [Serializable] public class History { public Applied[] footfall; }

        readonly Dictionary<string, AnimationClip> imported = new Dictionary<string, AnimationClip>();

        ModelImporter Importer => (ModelImporter)assetImporter;
        string[] Notes => Importer.extraUserProperties ?? new string[0];
        bool HasHistory => Notes.Any(IsHistory);

        static bool IsHistory(string text) => text.StartsWith("{\"footfall\":", StringComparison.Ordinal);

        public override uint GetVersion() => 2;

        Sidecar Read()
        {
            var path = assetPath + ".json";
            context.DependsOnSourceAsset(path);
            var text = File.Exists(path) ? File.ReadAllText(path) : "";
            if (!text.Contains(Format)) return null;
            var sidecar = JsonUtility.FromJson<Sidecar>(text);
            if (sidecar.version <= Version) return sidecar;
            Debug.LogError($"{path} is newer than FootfallImporter.cs. Export the script again.");
            return null;
        }

        void OnPreprocessModel()
        {
            var sidecar = Read();
            if (sidecar == null) return;
            // Resampling keeps only the keys that lie on frames.
            if (sidecar.clips.Any(clip => clip.import_fps > sidecar.fps)) Importer.resampleCurves = false;
            if (HasHistory) return;
            Importer.animationType = ModelImporterAnimationType.Generic;
            if (Importer.avatarSetup == ModelImporterAvatarSetup.NoAvatar) Importer.avatarSetup = ModelImporterAvatarSetup.CreateFromThisModel;
            Importer.useFileScale = true;
            Importer.preserveHierarchy = true;
            Importer.optimizeBones = false;
            Importer.optimizeGameObjects = false;
            Importer.animationCompression = ModelImporterAnimationCompression.Off;
        }

        void OnPreprocessAnimation()
        {
            var sidecar = Read();
            if (sidecar == null) return;
            if (sidecar.root_motion && string.IsNullOrEmpty(Importer.motionNodeName))
            {
                Importer.motionNodeName = Importer.transformPaths.FirstOrDefault(path => path.Split('/').Last() == sidecar.root) ?? "";
            }
            var before = HasHistory ? JsonUtility.FromJson<History>(Notes.First(IsHistory)).footfall : new Applied[0];
            var takes = Importer.defaultClipAnimations;
            // The list is empty until something has set it. A clip whose take is gone stays if it holds work of yours.
            var clips = Importer.clipAnimations.Where(clip => takes.Any(take => take.takeName == clip.takeName) || HasWork(clip)).ToList();
            var isFirst = clips.Count == 0;
            var applied = new List<Applied>();
            foreach (var take in takes)
            {
                var record = sidecar.clips.FirstOrDefault(clip => clip.name == take.takeName);
                var last = isFirst ? null : before.FirstOrDefault(each => each.take == take.takeName);
                var own = clips.Where(clip => clip.takeName == take.takeName).ToList();
                if (own.Count == 0 && last == null)
                {
                    clips.Add(take);
                    own.Add(take);
                }
                if (record == null) continue;
                var now = new Applied { take = take.takeName, lastFrame = take.lastFrame, loop = record.loop, additive = record.additive?.reference == "first_frame" };
                foreach (var clip in own)
                {
                    if (clip.firstFrame == take.firstFrame && clip.lastFrame == (last ?? now).lastFrame) Follow(clip, last, now);
                    clip.events = MergedEvents(clip, take, record);
                }
                applied.Add(now);
            }
            Importer.clipAnimations = clips.ToArray();
            var history = JsonUtility.ToJson(new History { footfall = applied.ToArray() });
            Importer.extraUserProperties = Notes.Where(text => !IsHistory(text)).Concat(new[] { history }).ToArray();
        }

        static bool HasWork(ModelImporterClipAnimation clip) =>
            clip.name != clip.takeName || clip.maskSource != null || clip.curves?.Length > 0 || EventsOf(clip).Any(each => !IsOurs(each));

        static bool IsOurs(AnimationEvent each) => each.functionName == Function && each.intParameter == Ours;

        static AnimationEvent[] EventsOf(ModelImporterClipAnimation clip) => clip.events ?? new AnimationEvent[0];

        // For a clip that is its whole take: pass on what has changed in the export.
        static void Follow(ModelImporterClipAnimation clip, Applied last, Applied now)
        {
            clip.lastFrame = now.lastFrame;
            if (last == null ? now.loop : last.loop != now.loop) clip.loopTime = now.loop;
            if (last == null ? now.additive : last.additive != now.additive)
            {
                clip.hasAdditiveReferencePose = now.additive;
                clip.additiveReferencePoseFrame = clip.firstFrame;
            }
        }

        // Your events, and the take's marks that fall within the clip. An importer counts time from 0 to 1.
        static AnimationEvent[] MergedEvents(ModelImporterClipAnimation clip, ModelImporterClipAnimation take, Clip record)
        {
            var yours = EventsOf(clip).Where(each => !IsOurs(each)).ToList();
            var marks = record.markers.Concat(record.events).Select(mark => new AnimationEvent
            {
                functionName = Function,
                stringParameter = mark.name,
                intParameter = Ours,
                time = (Mathf.Lerp(take.firstFrame, take.lastFrame, mark.phase) - clip.firstFrame) / (clip.lastFrame - clip.firstFrame),
                messageOptions = SendMessageOptions.DontRequireReceiver,
            }).Where(mark => mark.time >= 0 && mark.time <= 1).ToList();
            yours.RemoveAll(each => each.functionName == Function
                && marks.Any(mark => mark.stringParameter == each.stringParameter && Mathf.Abs(mark.time - each.time) < 1e-4f));
            return yours.Concat(marks).OrderBy(each => each.time).ToArray();
        }

        // A reference pose in another clip can be set only once both have been imported.
        void OnPostprocessAnimation(GameObject model, AnimationClip clip)
        {
            var sidecar = Read();
            if (sidecar == null) return;
            imported[clip.name] = clip;
            foreach (var record in sidecar.clips.Where(each => each.additive?.reference == "rest"))
            {
                if (imported.TryGetValue(record.name, out var additive)
                    && imported.TryGetValue(record.additive.reference_clip ?? "", out var pose))
                {
                    AnimationUtility.SetAdditiveReferencePose(additive, pose, 0);
                }
            }
        }

        void OnPostprocessModel(GameObject model)
        {
            var shape = Read()?.collider;
            if (!(shape?.positions?.Length > 0) || model.GetComponent<MeshCollider>() != null) return;
            // Unity mirrors X, which also turns each triangle round.
            var points = Enumerable.Range(0, shape.positions.Length / 3).Select(at =>
                new Vector3(-shape.positions[3 * at], shape.positions[3 * at + 1], shape.positions[3 * at + 2]) * Importer.globalScale);
            var mesh = new Mesh { name = Hull, vertices = points.ToArray(), triangles = Enumerable.Reverse(shape.indices).ToArray() };
            context.AddObjectToAsset(Hull, mesh);
            var collider = model.AddComponent<MeshCollider>();
            collider.convex = true;
            collider.sharedMesh = mesh;
        }
    }
}
#endif
